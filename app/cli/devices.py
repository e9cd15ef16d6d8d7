"""`ghostbench devices`"""

import argparse
import json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Looks at USB, screens, and NI's and ViALUX's drivers; never at the network."


def run(args: argparse.Namespace) -> None:
    from ...acquisition.devices import search_devices

    for search in search_devices():
        print(f'{search.title} ({search.role}, driver = "{search.driver}")')
        for found in search.found:
            keys = ", ".join(
                f"{key} = {json.dumps(value)}" for key, value in found.settings.items()
            )
            print(f"  {found.description}{keys and ': '}{keys}")
        if not search.found:
            print(f"  {search.problem or 'None is plugged in.'}")
    print("The simulated bench needs nothing, and is always there.")
