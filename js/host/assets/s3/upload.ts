import { isBytes } from "../../base/bytes.js";
import { guestCallOf } from "../../base/guest-call.js";
import { invalid } from "../../base/validate.js";
import { s3Error } from "./errors.js";
import { type S3Request, send } from "./requests.js";
import type { S3Settings } from "./settings.js";
import { escapeXml, textOf } from "./xml.js";

/** S3 wants parts of at least 5 MiB, and R2 wants all but the last to be the same size. */
const PART_BYTES = 8 * 1024 * 1024;

type Chunks = AsyncIterable<unknown> | Iterable<unknown>;

/** Stores content of unknown length, one part at a time. A failure stores nothing, and cancels `content`. */
export async function upload(
  s3: S3Settings,
  key: string,
  content: Chunks,
  headers: Record<string, string>,
): Promise<void> {
  const target = { action: "store the object", key, signal: guestCallOf(content)?.signal };
  let multipart: MultipartUpload | undefined;
  try {
    for await (const body of inParts(content)) {
      if (!multipart && body.length < PART_BYTES) {
        await send(s3, { ...target, method: "PUT", headers, body });
        return;
      }
      multipart ??= await MultipartUpload.start(s3, target, headers);
      if (body.length > 0) await multipart.add(body);
    }
    await multipart?.complete();
  } catch (error) {
    // The service keeps unfinished parts, and charges for them. The first failure is the one to report.
    const cleanUp = multipart?.abort().catch(() => {});
    // A service that has stalled would stall this too.
    if (!target.signal?.aborted) await cleanUp;
    throw error;
  }
}

/** Full parts, then a shorter one, which may be empty. Each overwrites the one before. */
async function* inParts(content: Chunks): AsyncGenerator<Uint8Array> {
  const part = Buffer.allocUnsafeSlow(PART_BYTES);
  let length = 0;
  for await (const chunk of content) {
    if (!isBytes(chunk)) throw invalid("Each chunk of the content", "a Uint8Array", chunk);
    let rest = chunk;
    while (length + rest.length >= PART_BYTES) {
      part.set(rest.subarray(0, PART_BYTES - length), length);
      rest = rest.subarray(PART_BYTES - length);
      length = 0;
      yield part;
    }
    part.set(rest, length);
    length += rest.length;
  }
  yield part.subarray(0, length);
}

type Target = Pick<S3Request, "action" | "key" | "signal">;

class MultipartUpload {
  readonly #s3: S3Settings;
  readonly #request: Target & { query: { uploadId: string } };
  readonly #parts: string[] = [];

  static async start(s3: S3Settings, target: Target, headers: Record<string, string>) {
    const request = { ...target, method: "POST", query: { uploads: "" }, headers } as const;
    const uploadId = textOf((await send(s3, request, "InitiateMultipartUploadResult")).xml, "UploadId");
    if (!uploadId) throw s3Error(target.action, "it gave the upload no id");
    return new MultipartUpload(s3, target, uploadId);
  }

  private constructor(s3: S3Settings, target: Target, uploadId: string) {
    this.#s3 = s3;
    this.#request = { ...target, query: { uploadId } };
  }

  async add(body: Uint8Array): Promise<void> {
    const partNumber = this.#parts.length + 1;
    const query = { partNumber, ...this.#request.query };
    const { etag } = (await send(this.#s3, { ...this.#request, method: "PUT", query, body })).headers;
    if (!etag) throw s3Error(this.#request.action, "it gave a part no ETag");
    this.#parts.push(`<Part><PartNumber>${partNumber}</PartNumber><ETag>${escapeXml(etag)}</ETag></Part>`);
  }

  async complete(): Promise<void> {
    const body = `<CompleteMultipartUpload>${this.#parts.join("")}</CompleteMultipartUpload>`;
    const headers = { "content-type": "application/xml" };
    const request = { ...this.#request, method: "POST", headers, body } as const;
    await send(this.#s3, request, "CompleteMultipartUploadResult");
  }

  async abort(): Promise<void> {
    await send(this.#s3, { ...this.#request, method: "DELETE", signal: undefined });
  }
}
