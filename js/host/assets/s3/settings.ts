import { baseUrl } from "../../base/local-server.js";
import { checkOptionNames, checkType, invalid } from "../../base/validate.js";
import { checkSegments, percentEncode } from "../keys.js";

/** A key pair, and its token if it is temporary. */
export interface S3Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string | undefined;
}

/** Names a bucket of an S3-compatible service, and the credentials for it. */
export interface S3Options {
  bucket: string;
  /** A Cloudflare account, which stands for its R2 endpoint. */
  accountId?: string;
  accessKeyId?: string;
  secretAccessKey?: string;
  /** For temporary credentials. */
  sessionToken?: string | undefined;
  /** In place of the three above, for credentials that are renewed. It is called for every signature. */
  credentials?: () => S3Credentials | Promise<S3Credentials>;
  /** The service's URL, without the bucket. */
  endpoint?: string;
  /** @default "auto" */
  region?: string;
  /** @default "s3" */
  service?: string;
}

/** What the service has said about its bucket and its clock. */
export interface Corrections {
  region?: string;
  clockOffsetMs?: number;
}

export interface S3Settings {
  bucketUrl: string;
  region: string;
  service: string;
  credentials(): S3Credentials | Promise<S3Credentials>;
  corrections: Corrections;
}

type TextOption = Exclude<keyof S3Options, "credentials">;

/** The variables that can stand in for each option. */
const VARIABLES: Record<TextOption, readonly string[]> = {
  bucket: [],
  accountId: ["CLOUDFLARE_ACCOUNT_ID"],
  accessKeyId: ["R2_ACCESS_KEY_ID", "AWS_ACCESS_KEY_ID"],
  secretAccessKey: ["R2_SECRET_ACCESS_KEY", "AWS_SECRET_ACCESS_KEY"],
  sessionToken: [],
  endpoint: ["R2_ENDPOINT"],
  region: [],
  service: [],
};

/** Checks the options, and fills their gaps from `env`. No error shows a credential. */
export function s3Settings(s3: S3Options, env?: object): S3Settings {
  checkOptionNames("s3", s3, [...Object.keys(VARIABLES), "credentials"]);
  checkType("s3.credentials", s3.credentials, "function");

  const variable = (name: string): unknown => env && Reflect.get(env, name);
  const setting = (name: TextOption) => firstOf(`s3.${name}`, s3[name], ...VARIABLES[name].map(variable));

  function missing(name: TextOption, hint = ""): never {
    const variables = env && VARIABLES[name].join(" or ");
    throw new TypeError(`s3.${name} is missing${variables ? `, and env has no ${variables}` : ""}.${hint}`);
  }

  function fixedCredentials(): () => S3Credentials {
    const accessKeyId = setting("accessKeyId") ?? missing("accessKeyId");
    const secretAccessKey = setting("secretAccessKey") ?? missing("secretAccessKey");
    // A token belongs to one key, and would spoil the requests of any other.
    const tokens = ["R2", "AWS"]
      .filter((family) => variable(`${family}_ACCESS_KEY_ID`) === accessKeyId)
      .map((family) => variable(`${family}_SESSION_TOKEN`));
    const sessionToken = firstOf("s3.sessionToken", s3.sessionToken, ...tokens);
    return () => ({ accessKeyId, secretAccessKey, sessionToken });
  }

  const bucket = setting("bucket") ?? missing("bucket");
  checkSegments("s3.bucket", bucket);
  if (s3.credentials && (s3.accessKeyId || s3.secretAccessKey || s3.sessionToken)) {
    throw new TypeError("s3.credentials takes the place of accessKeyId, secretAccessKey and sessionToken.");
  }
  const credentials = s3.credentials ? checking(s3.credentials) : fixedCredentials();
  const endpoint =
    setting("endpoint") ??
    r2Endpoint(setting("accountId") ?? missing("endpoint", " For R2, s3.accountId will do."));
  return {
    bucketUrl: `${baseUrl("s3.endpoint", endpoint)}/${percentEncode(bucket)}`,
    region: setting("region") ?? "auto",
    service: setting("service") ?? "s3",
    credentials,
    corrections: {},
  };
}

function firstOf(name: string, ...candidates: unknown[]): string | undefined {
  const value = candidates.find((candidate) => (candidate ?? "") !== "");
  if (value === undefined || (typeof value === "string" && /^[ -~]+$/.test(value))) return value;
  throw new TypeError(`${name} must be a string of printable ASCII, with no line break.`);
}

function checking(provider: S3Settings["credentials"]): S3Settings["credentials"] {
  return async () => {
    const given = await provider();
    const field = (name: keyof S3Credentials) => firstOf(`The ${name} from s3.credentials`, given?.[name]);
    const [accessKeyId, secretAccessKey] = [field("accessKeyId"), field("secretAccessKey")];
    if (accessKeyId && secretAccessKey)
      return { accessKeyId, secretAccessKey, sessionToken: field("sessionToken") };
    throw new TypeError("s3.credentials must give an accessKeyId and a secretAccessKey.");
  };
}

function r2Endpoint(accountId: string): string {
  if (!/^[\w.-]+$/.test(accountId)) throw invalid("s3.accountId", "the id of an account", accountId);
  return `https://${accountId}.r2.cloudflarestorage.com`;
}
