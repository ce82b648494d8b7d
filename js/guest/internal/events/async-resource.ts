import { load } from "../../core/index.js";
import { validateString } from "../validate.js";
import { type EmitterOptions, EventEmitter, type EventName } from "./emitter.js";

interface Resource {
  runInAsyncScope<Result>(run: () => Result): Result;
  asyncId(): number;
  triggerAsyncId(): number;
  emitDestroy(): void;
}

interface AsyncHooks {
  default: { AsyncResource: new (type: string, options?: object) => Resource };
}

/** An emitter whose listeners run in the async context in which it was made. */
export class EventEmitterAsyncResource extends EventEmitter {
  readonly #resource: Resource;

  constructor(given?: string | (EmitterOptions & { name?: string })) {
    const options = typeof given === "string" ? { name: given } : given;
    if (new.target === EventEmitterAsyncResource) validateString(options?.name, "options.name");
    super(options);
    const { AsyncResource } = load<AsyncHooks>("node/async_hooks").default;
    this.#resource = Object.assign(new AsyncResource(options?.name || new.target.name, options), {
      eventEmitter: this,
    });
  }

  override emit(name: EventName, ...args: unknown[]): boolean {
    return this.#resource.runInAsyncScope(() => super.emit(name, ...args));
  }

  emitDestroy(): void {
    this.#resource.emitDestroy();
  }

  get asyncId(): number {
    return this.#resource.asyncId();
  }

  get triggerAsyncId(): number {
    return this.#resource.triggerAsyncId();
  }

  get asyncResource(): Resource {
    return this.#resource;
  }
}
