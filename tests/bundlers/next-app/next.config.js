export default {
  serverExternalPackages: ["workcell"],
  output: "standalone",
};
