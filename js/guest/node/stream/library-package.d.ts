declare module "readable-stream/lib/stream.js" {
  const library: unknown;
  export default library;
}
