/**
 * Makes `members` inherit from a class that is loaded only when something that it lacks is looked up.
 * `adopt` then runs once and gives the class's prototype, after which `initialize` runs.
 */
export function inheritOnDemand(members: object, adopt: () => object, initialize: () => void): () => object {
  let parent: object | undefined;
  const inherit = (): object => {
    if (parent) return parent;
    parent = adopt();
    Object.setPrototypeOf(members, parent);
    initialize();
    return parent;
  };
  const traps: ProxyHandler<object> = {
    get(_, key, receiver) {
      inherit();
      return Reflect.get(receiver, key);
    },
    has: (_, key) => key in inherit(),
    getPrototypeOf: inherit,
  };
  Object.setPrototypeOf(members, new Proxy({}, traps));
  return inherit;
}
