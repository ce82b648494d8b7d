/**
 * This process's stdin, untouched until the guest reads. An open pipe then holds nothing up, and what the guest
 * does not ask for is left to the next reader, such as a `while read` loop around this command.
 */
export function lazyStdin(): AsyncIterable<Uint8Array> & { close(): void } {
  let isTouched = false;
  return {
    async *[Symbol.asyncIterator]() {
      isTouched = true;
      yield* process.stdin;
    },
    close() {
      if (isTouched) process.stdin.destroy();
    },
  };
}
