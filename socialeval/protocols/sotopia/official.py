"""Where the paper's own tasks are, and which of them are SOTOPIA-hard."""

from socialeval.protocols.importing import Download, RemoteFile
from socialeval.protocols.sotopia.items import HardSeat

# The 20 hard seats, by scenario id, as the notebooks of sotopia-lab/sotopia list them.
HARD_SEATS: dict[str, HardSeat] = {
    "01H7VFHN5WVC5HKKVBHZBA553R": "1",
    "01H7VFHN7A1ZX5KSMT2YN9RXC4": "both",
    "01H7VFHN7WJK7VWVRZZTQ6DX9T": "1",
    "01H7VFHN9W0WAFZCBT09PKJJNK": "2",
    "01H7VFHNF4G18PC9JHGRC8A1R6": "2",
    "01H7VFHNN7XTR99319DS8KZCQM": "both",
    "01H7VFHNNYH3W0VRWVY178K2TK": "1",
    "01H7VFHNV13MHN97GAH73E3KM8": "1",
    "01H7VFHP8AN5643B0NR0NP00VE": "2",
    "01H7VFHPDZVVCDZR3AARA547CY": "1",
    "01H7VFHPQQQY6H4DNC6NBQ8XTG": "both",
    "01H7VFHPS5WJW2694R1MNC8JFY": "both",
    "01H7VFHPSWGDGEYRP63H2DJKV0": "both",
    "01H7VFHQ11NAMZS4A2RDGDB01V": "both",
}

DOWNLOAD = Download(
    name="sotopia",
    title="SOTOPIA's 40 characters, 90 scenarios and 450 tasks",
    repository="sotopia-lab/sotopia-space",
    commit="12c13d807a62ce523ff87afefacb307b277b1604",
    files=(
        RemoteFile(
            "profiles/agent_profiles.jsonl",
            "1f2f74c07fd9105242c7f2a951d5378f52cd03a6df113f6020edb90d31202f1b",
        ),
        RemoteFile(
            "profiles/env_agent_combo_storages.jsonl",
            "46d5858322e8c8266c4aabc45e3ca5a6d8f91df0fc6f167b10adb5b1477a4815",
        ),
        RemoteFile(
            "profiles/environment_profiles.jsonl",
            "b75de0c5b1b951ebeb66eb223ab3eec996caa890263a0bcd48ce2d9f4ce3e109",
        ),
        RemoteFile(
            "profiles/relationship_profiles.jsonl",
            "33cd50cc1fbe93b8b7010ce5047e767e3a1ead421e791fee2bb1b9b2073327a2",
        ),
    ),
    terms="By Zhou et al., “SOTOPIA: Interactive Evaluation for Social Intelligence in Language Agents” "
    "(ICLR 2024), under CC BY-SA 4.0: credit the authors, and share what you derive on the same terms.",
)
