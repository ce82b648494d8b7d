import { define, defineProperty, table } from "../core/index.js";
import { declareKind } from "../shared/cloneable.js";
import { defineInterface, PlatformObject } from "../shared/interface.js";

/** The names that have a legacy code, with its constant. The code is the place in this list, from 1. */
const LEGACY = [
  ["IndexSizeError", "INDEX_SIZE_ERR"],
  ["DOMStringSizeError", "DOMSTRING_SIZE_ERR"],
  ["HierarchyRequestError", "HIERARCHY_REQUEST_ERR"],
  ["WrongDocumentError", "WRONG_DOCUMENT_ERR"],
  ["InvalidCharacterError", "INVALID_CHARACTER_ERR"],
  ["NoDataAllowedError", "NO_DATA_ALLOWED_ERR"],
  ["NoModificationAllowedError", "NO_MODIFICATION_ALLOWED_ERR"],
  ["NotFoundError", "NOT_FOUND_ERR"],
  ["NotSupportedError", "NOT_SUPPORTED_ERR"],
  ["InUseAttributeError", "INUSE_ATTRIBUTE_ERR"],
  ["InvalidStateError", "INVALID_STATE_ERR"],
  ["SyntaxError", "SYNTAX_ERR"],
  ["InvalidModificationError", "INVALID_MODIFICATION_ERR"],
  ["NamespaceError", "NAMESPACE_ERR"],
  ["InvalidAccessError", "INVALID_ACCESS_ERR"],
  ["ValidationError", "VALIDATION_ERR"],
  ["TypeMismatchError", "TYPE_MISMATCH_ERR"],
  ["SecurityError", "SECURITY_ERR"],
  ["NetworkError", "NETWORK_ERR"],
  ["AbortError", "ABORT_ERR"],
  ["URLMismatchError", "URL_MISMATCH_ERR"],
  ["QuotaExceededError", "QUOTA_EXCEEDED_ERR"],
  ["TimeoutError", "TIMEOUT_ERR"],
  ["InvalidNodeTypeError", "INVALID_NODE_TYPE_ERR"],
  ["DataCloneError", "DATA_CLONE_ERR"],
] as const;

const codes = table<number>();

const { captureStackTrace } = Error;

let isException: (value: object) => value is DOMException;

/** It only inherits from `Error`, since V8 would clone a true error without its name and class. */
export class DOMException extends PlatformObject {
  declare stack?: string;
  readonly #name: string;
  readonly #message: string;

  static {
    isException = (value) => #name in value;
  }

  constructor(message: unknown = "", options: unknown = "Error") {
    super();
    const isBag = typeof options === "object" && options !== null;
    const { name = "Error" } = isBag ? (options as { name?: unknown }) : { name: options };
    this.#name = `${name}`;
    this.#message = `${message}`;
    if (isBag && "cause" in options) define(this, "cause", options.cause, false);
    captureStackTrace(this, new.target);
  }

  get name(): string {
    return #name in this ? this.#name : "Error";
  }

  get message(): string {
    return #message in this ? this.#message : "";
  }

  get code(): number {
    return codes[this.#name] ?? 0;
  }
}

defineInterface(DOMException, "DOMException");
Object.setPrototypeOf(DOMException.prototype, Error.prototype);
for (let index = 0; index < LEGACY.length; index++) {
  const legacy = LEGACY[index] as (typeof LEGACY)[number];
  codes[legacy[0]] = index + 1;
  defineProperty(DOMException, legacy[1], { value: index + 1, enumerable: true });
  defineProperty(DOMException.prototype, legacy[1], { value: index + 1, enumerable: true });
}

declareKind({
  name: "DOMException",
  unit: "web/dom-exception",
  is: isException,
  clone: ({ name, message, stack }) => ({ name, message, stack }),
  revive: ({ name, message, stack }) => Object.assign(new DOMException(message, name), { stack }),
});
