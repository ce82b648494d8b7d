import { load } from "../../core/index.js";
import { errors, validateBoolean } from "../../shared/validate.js";
import { CompressionStream, DecompressionStream } from "../../web/compression.js";
import { classes, ReadableStream, TransformStream } from "../../web/streams.js";
import { TextDecoderStream, TextEncoderStream } from "../../web/text-streams.js";

function mapped<From, To>(stream: ReadableStream<From>, map: (chunk: From) => To): ReadableStream<To> {
  return stream.pipeThrough(
    new TransformStream({ transform: (chunk, controller) => controller.enqueue(map(chunk)) }),
  );
}

function ReadableStreamTee(stream: ReadableStream, cloneForBranch2 = false): ReadableStream[] {
  if (!(stream instanceof ReadableStream)) throw errors().invalidArgType("stream", "ReadableStream", stream);
  validateBoolean(cloneForBranch2, "cloneForBranch2");
  if (!cloneForBranch2) return stream.tee();
  const { structuredClone } = load<typeof import("../../web/structured-clone.js")>("web/structured-clone");
  // Cloned before the split, so that the first branch cannot change what the second gets.
  const pairs = mapped(stream, (chunk) => [chunk, structuredClone(chunk)]);
  return pairs.tee().map((branch, index) => mapped(branch, (pair) => pair[index]));
}

export default {
  ...classes,
  ReadableStreamTee,
  TextEncoderStream,
  TextDecoderStream,
  CompressionStream,
  DecompressionStream,
};
