"""Small changes to a saved folder, for make_variants.py and the test that replays what it records."""

import json


def apply(folder, changes):
    """`[place, value]` sets and `[place]` removes. A place is a file's name, and then keys, with / between them."""
    for place, *value in changes:
        name, *keys = place.split("/")
        path = folder / name
        if not keys and not value:
            path.unlink()
        elif not keys:
            path.write_bytes((json.dumps(value[0]) if name.endswith(".json") else value[0]).encode())
        else:
            root = parent = json.loads(path.read_bytes()) if path.exists() else {}
            for key in keys[:-1]:
                parent = parent[int(key)] if isinstance(parent, list) else parent.setdefault(key, {})
            last = int(keys[-1]) if isinstance(parent, list) else keys[-1]
            if value:
                parent[last] = value[0]
            else:
                del parent[last]
            path.write_text(json.dumps(root))
