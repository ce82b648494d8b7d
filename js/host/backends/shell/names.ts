// What a script can run. The executable provides nothing that is not named here.

const words = (text: string) => text.trim().split(/\s+/);

export const KEYWORDS = words(`
  ! [[ ]] { } case coproc do done elif else esac fi for function if in select then time until while`);

export const BUILTINS = words(`
  . : [ alias bg break builtin caller cd command compgen continue declare dirs disown echo eval exec exit export
  false fg getopts hash jobs kill let local mapfile popd printf pushd pwd read readarray readonly return set shift
  shopt source test trap true type typeset umask unalias unset wait`);

export const UTILITIES = words(`
  awk
  base64
  basename
  bash
  bc
  cat
  chmod
  cmp
  column
  comm
  cp
  curl
  cut
  date
  diff
  dirname
  du
  env
  envsubst
  expand
  expr
  egrep
  fgrep
  find
  fold
  grep
  gunzip
  gzip
  head
  hostname
  id
  install
  join
  jq
  ln
  ls
  md5sum
  mkdir
  mktemp
  mv
  nl
  nohup
  nproc
  od
  paste
  patch
  printenv
  printf
  readlink
  realpath
  rev
  rg
  rm
  rmdir
  sed
  seq
  sh
  sha1sum
  sha256sum
  sha512sum
  shuf
  sleep
  sort
  split
  stat
  tac
  tail
  tar
  tee
  timeout
  touch
  tr
  tree
  truncate
  uname
  uniq
  unlink
  unzip
  wc
  which
  whoami
  xargs
  xxd
  yes
  zcat
  zip`);
