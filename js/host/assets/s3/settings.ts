import { baseUrl } from "../../base/local-server.js";
import { checkOptionNames, invalid } from "../../base/validate.js";
import { checkSegments, percentEncode } from "../keys.js";

/** Names a bucket of an S3-compatible service, and the key pair for it. */
export interface S3Options {
  bucket: string;
  /** A Cloudflare account, which stands for its R2 endpoint. */
  accountId?: string;
  accessKeyId?: string;
  secretAccessKey?: string;
  /** The service's URL, without the bucket. */
  endpoint?: string;
  /** @default "auto" */
  region?: string;
  /** @default "s3" */
  service?: string;
}

export interface S3Settings {
  bucketUrl: string;
  signing: { accessKeyId: string; secretAccessKey: string; region: string; service: string };
}

/** The variables that can stand in for each option. */
const VARIABLES: Record<keyof S3Options, readonly string[]> = {
  bucket: [],
  accountId: ["CLOUDFLARE_ACCOUNT_ID"],
  accessKeyId: ["R2_ACCESS_KEY_ID", "AWS_ACCESS_KEY_ID"],
  secretAccessKey: ["R2_SECRET_ACCESS_KEY", "AWS_SECRET_ACCESS_KEY"],
  endpoint: ["R2_ENDPOINT"],
  region: [],
  service: [],
};

/** Checks the options, and fills their gaps from `env`. No error shows a credential. */
export function s3Settings(s3: S3Options, env?: object): S3Settings {
  checkOptionNames("s3", s3, Object.keys(VARIABLES));

  function setting(name: keyof S3Options): string | undefined {
    const candidates: unknown[] = [s3[name], ...VARIABLES[name].map((key) => env && Reflect.get(env, key))];
    const value = candidates.find((candidate) => (candidate ?? "") !== "");
    if (value === undefined || (typeof value === "string" && /^[ -~]+$/.test(value))) return value;
    throw new TypeError(`s3.${name} must be a string of printable ASCII, with no line break.`);
  }

  function missing(name: keyof S3Options, hint = ""): never {
    const variables = env && VARIABLES[name].join(" or ");
    throw new TypeError(`s3.${name} is missing${variables ? `, and env has no ${variables}` : ""}.${hint}`);
  }

  const bucket = setting("bucket") ?? missing("bucket");
  checkSegments("s3.bucket", bucket);
  const signing = {
    accessKeyId: setting("accessKeyId") ?? missing("accessKeyId"),
    secretAccessKey: setting("secretAccessKey") ?? missing("secretAccessKey"),
    region: setting("region") ?? "auto",
    service: setting("service") ?? "s3",
  };
  const endpoint =
    setting("endpoint") ??
    r2Endpoint(setting("accountId") ?? missing("endpoint", " For R2, s3.accountId will do."));
  return { bucketUrl: `${baseUrl("s3.endpoint", endpoint)}/${percentEncode(bucket)}`, signing };
}

function r2Endpoint(accountId: string): string {
  if (!/^[\w.-]+$/.test(accountId)) throw invalid("s3.accountId", "the id of an account", accountId);
  return `https://${accountId}.r2.cloudflarestorage.com`;
}
