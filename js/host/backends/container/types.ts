/** A command's network: none, or all that the host can reach, its loopback services included. */
export type ContainerEgress = { mode: "none" } | { mode: "direct" };

/** The options of a `ContainerBackend`. An unknown or invalid one throws. */
export interface ContainerBackendOptions {
  /** @default "container-shell" */
  id?: string;
  /** @default { mode: "none" } */
  egress?: ContainerEgress;
  /** Variables for every command. A run's `env` goes over them. */
  containerEnv?: Readonly<Record<string, string>>;
  /** Paths that stay on the command's side, such as `"node_modules"`. */
  ignore?: readonly string[];
  /** A directory with an unpacked system, which commands see in place of the host's. */
  rootfs?: string;
  /** Accepted for code written for `@cloudflare/computer`, and ignored. */
  container?: unknown;
  /** Accepted for code written for `@cloudflare/computer`, and ignored. */
  workspace?: unknown;
}
