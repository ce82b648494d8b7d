export type { AssetsClient, ShareOptions } from "../workspace/clients/assets.js";
export { type AssetsOptions, createAssets } from "./client.js";
export { createLocalAssets, type LocalAssets, type LocalAssetsOptions } from "./local/client.js";
export { createS3Bucket, type S3Bucket } from "./s3/bucket.js";
export type { S3Credentials, S3Options } from "./s3/settings.js";
