import * as numbers from "unenv/node/internal/fs/constants";

const { EXTENSIONLESS_FORMAT_JAVASCRIPT: _script, EXTENSIONLESS_FORMAT_WASM: _wasm, ...published } = numbers;

export const constants = Object.assign(Object.create(null) as object, published);
