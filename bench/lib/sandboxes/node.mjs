// Not a sandbox: the guest's module runs in Node itself, to show V8's full speed.
let imports = 0;

const sandbox = {
  async run(source, input) {
    // A new address each time, so that the code starts as cold as it does in a fresh isolate.
    const text = `${source.replace("ws:host", import.meta.url)} // ${imports++}`;
    const guest = await import(`data:text/javascript,${encodeURIComponent(text)}`);
    return guest.default(input);
  },
};

export const call = (value) => sandbox.onCall(value);

export const open = () => sandbox;
