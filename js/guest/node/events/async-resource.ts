import { load } from "../../core/index.js";
import { validateString } from "../../shared/validate.js";
import { type EmitterOptions, EventEmitter, type EventName } from "./emitter.js";

type AsyncHooks = typeof import("../async_hooks.js");
type Resource = InstanceType<AsyncHooks["default"]["AsyncResource"]>;

/** An emitter whose listeners run in the async context in which it was made. */
export class EventEmitterAsyncResource extends EventEmitter {
  readonly #resource: Resource;

  constructor(given?: string | (EmitterOptions & { name?: string; triggerAsyncId?: number })) {
    const options = typeof given === "string" ? { name: given } : given;
    if (new.target === EventEmitterAsyncResource) validateString(options?.name, "options.name");
    super(options);
    const { AsyncResource } = load<AsyncHooks>("node/async_hooks").default;
    this.#resource = Object.assign(new AsyncResource(options?.name || new.target.name, options), {
      eventEmitter: this,
    });
  }

  override emit(name: EventName, ...args: unknown[]): boolean {
    return this.#resource.runInAsyncScope(() => super.emit(name, ...args)) as boolean;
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
