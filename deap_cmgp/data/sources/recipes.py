"""The thesis's three streams (its section 5.2), and stand-ins for the two that need UCIS flows.

The thesis gives the blocks' order and sizes. The shares within a block are this library's choice.
"""

from deap_cmgp.data.sources.composer import Recipe

KDD: Recipe = {
    "train": {"normal": {"normal": 500}, "attack": {"neptune": 250, "ipsweep": 250}},
    "DoS-1": {"normal": {"normal": 2100}, "attack": {"neptune": 900}},
    "Probe-1": {"normal": {"normal": 2800}, "attack": {"ipsweep": 970, "nmap": 230}},
    "DoS-2": {"normal": {"normal": 2100}, "attack": {"back": 900}},
    "DoS-3": {"normal": {"normal": 2100}, "attack": {"smurf": 900}},
    "Probe-2": {"normal": {"normal": 2800}, "attack": {"portsweep": 600, "satan": 600}},
}

SPS: Recipe = {
    "train": {"ssl": {"ssl": 500}, "other": {"skype": 250, "p2p": 250}},
    "skype-1": {"ssl": {"ssl": 1000}, "other": {"skype": 1000}},
    "p2p-1": {"ssl": {"ssl": 1000}, "other": {"p2p": 1000}},
    "skype-2": {"ssl": {"ssl": 1000}, "other": {"skype": 1000}},
    "skype-3": {"ssl": {"ssl": 1000}, "other": {"skype": 1000}},
    "p2p-2": {"ssl": {"ssl": 1000}, "other": {"p2p": 1000}},
}

_PEERS = {"skype-p2p": {"skype": 500, "p2p": 500}}
SPS_NIMS: Recipe = {
    "train": {"ssl": {"ssl": 400}, "http": {"http": 200}, "skype-p2p": {"skype": 200, "p2p": 200}},
    "block-1": {"ssl": {"ssl": 1000}, "http": {"http": 1000}} | _PEERS,
    "block-2": {"ssl": {"ssl": 1000}, "http": {"nims-http": 1000}} | _PEERS,
    "block-3": {"ssl": {"nims-ssl": 1000}, "http": {"http": 1000}} | _PEERS,
    "block-4": {"ssl": {"ssl": 1000}, "http": {"http": 1000}} | _PEERS,
    "block-5": {"ssl": {"ssl": 1000}, "http": {"http": 1000}} | _PEERS,
}

# ISCX VPN-nonVPN, with all of its tunnelled traffic as one kind.
SPS_STAND_IN: Recipe = {
    "train": {"tunnelled": {"VPN": 500}, "plain": {"VOIP": 300, "P2P": 200}},
    "voip-1": {"tunnelled": {"VPN": 1200}, "plain": {"VOIP": 800}},
    "p2p-1": {"tunnelled": {"VPN": 1600}, "plain": {"P2P": 400}},
    "voip-2": {"tunnelled": {"VPN": 1200}, "plain": {"VOIP": 800}},
    "transfer": {"tunnelled": {"VPN": 1200}, "plain": {"FT": 800}},
    "p2p-2": {"tunnelled": {"VPN": 1600}, "plain": {"P2P": 400}},
}

# NIMS alone. New services enter the plain class in block 2, and the SSH class in block 3.
_SHELLS, _TUNNELS = {"shell": 500, "scp": 500}, {"x11": 500, "localForwarding": 500}
SPS_NIMS_STAND_IN: Recipe = {
    "train": {"ssh": {"shell": 200, "scp": 200}, "plain": {"HTTP": 200}, "p2p": {"lime": 400}},
    "block-1": {"ssh": _SHELLS, "plain": {"HTTP": 500}, "p2p": {"lime": 1500}},
    "block-2": {"ssh": _SHELLS, "plain": {"DNS": 600, "TELNET": 400}, "p2p": {"lime": 1000}},
    "block-3": {"ssh": _TUNNELS, "plain": {"HTTP": 500}, "p2p": {"lime": 1500}},
    "block-4": {"ssh": _TUNNELS, "plain": {"HTTP": 400, "DNS": 400}, "p2p": {"lime": 1200}},
    "block-5": {"ssh": _SHELLS, "plain": {"HTTP": 600, "TELNET": 400}, "p2p": {"lime": 1000}},
}
