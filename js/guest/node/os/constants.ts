import { dlopen, errno, priority, signals, UV_UDP_REUSEADDR } from "unenv/node/internal/os/constants";

const bare = <Table extends object>(table: Table): Table => Object.assign(Object.create(null), table);

/** Linux's numbers, on every host. */
export const constants = bare({
  UV_UDP_REUSEADDR,
  dlopen: bare(dlopen),
  errno: bare(errno),
  signals: Object.freeze(bare(signals)),
  priority: bare(priority),
});
