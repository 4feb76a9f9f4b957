"""Ray's command line, for `ray start --address` on loopback.

One setting of Ray's both allows that command and makes every process look up its route to a public
address. Here it is on for this process alone, with the look-up replaced by its loopback answer.
"""

from ray._private import ray_constants, services
from ray.scripts import scripts

if __name__ == "__main__":
    services.node_ip_address_from_perspective = lambda address=None: "127.0.0.1"
    ray_constants.ENABLE_RAY_CLUSTER = True
    scripts.main()
