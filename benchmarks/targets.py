# SPDX-License-Identifier: Apache-2.0
"""The table of targets with which every benchmark ends."""

Target = tuple[str, float, float]  # its name, its figure and the most that it may be


def check(results: list[Target]) -> int:
    """Prints the targets, and gives the exit status."""
    print("\n| Target | Measured | At most | |\n|---|---:|---:|---|")
    for name, figure, most in results:
        print(f"| {name} | {figure:.3f} | {most:g} | {'met' if figure <= most else 'MISSED'} |")
    return 0 if all(figure <= most for _, figure, most in results) else 1
