# yaml-language-server: $schema=/usr/share/doc/understudy/docs/understudy.schema.json
#
# Settings of understudy's systemd services. /usr/share/doc/understudy/docs/configuration.md has every key.
# `systemctl reload` applies a change under `redact:`, and to the filters and `sample` of `capture:`.
# Any other change takes a restart.

capture:
  interface: any
  # The port on which the agent in production listens.
  port: 8080
  # A conversation is over, and is written, once it has been quiet for this long.
  settle: 5m
  # Past this, whole cases are shed and counted. Keep the unit's MemoryMax at twice as much.
  max_memory: 512M
  # If the agent calls out over TLS: its SSLKEYLOGFILE, which the user understudy must be able to read.
  #keylog: [/run/agent/tls-keys.log]
  #sample: 10%

# The candidate, for understudy-watch and understudy-replay. It runs sandboxed, in /srv/understudy/candidate.
agent:
  #command: [node, agent.mjs]
  #port: 8000
  #env: {STRIPE_KEY: sk_test_x}

# Your own rules, on top of the built-in ones.
redact:
  #fields: {member_no: id}
  #keep: [Acme Air]
