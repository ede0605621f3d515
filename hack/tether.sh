#!/usr/bin/env bash
# Becomes the given command, and kills it when standard input closes. The kernel closes a pipe
# however its holder dies, so a command started on one cannot be left behind.
set -u

exec 3<&0
(
  while kill -0 $$; do
    read -r -t 1 _ <&3
    # Above 128 is the time-out; 1 is the end of input.
    (($? != 1)) || { kill -KILL $$; break; }
  done
) >/dev/null 2>&1 &
exec "$@" </dev/null 3<&-
