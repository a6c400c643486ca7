#!/bin/sh
# A login over a pipe, with sshd in inetd mode. Before authentication, the key exchange runs in a
# child whose seccomp filter kills it for any system call that sshd does not expect.
set -eu

cat >sshd_config <<END
HostKey $PWD/host_key
AuthorizedKeysFile $PWD/user_key.pub
StrictModes no
LoginGraceTime 0
END
cat >ssh_config <<END
ProxyCommand $PWD/sshd -i -f sshd_config -E sshd.log
IdentityFile user_key
UserKnownHostsFile known_hosts
BatchMode yes
# The slowest exchange, so that samples land under the filter.
KexAlgorithms sntrup761x25519-sha512@openssh.com
END

head -c 64M /dev/zero |
  ssh -F ssh_config server 'sha256sum; echo "logged in as $USER" >&2; exit 7'
