"""Split some words of a corpus into senses, with the time and memory that takes. Needs Linux."""

import tempfile

from common import parser, print_table, spembed_command


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument(
        "--words", nargs="+", default=["bass", "bank", "spring", "crane", "time"]
    )
    arguments.add_argument("--sample", type=int, default=200)
    given = arguments.parse_args()
    costs = []
    with tempfile.TemporaryDirectory() as folder:  # A new workspace has no cached substitutes.
        spembed_command("extract-patterns", *given.corpus, "-w", folder)
        for word in given.words:
            run = spembed_command("senses", "induce", word, "--sample", given.sample, "-w", folder)
            rows = (
                [f"{s['share']:.0%}", ", ".join(s["substitutes"]), s["examples"][0]]
                for s in run.json["senses"]
            )
            print_table(word, ["share", "substitutes", "most typical sentence"], rows)
            costs.append([word, f"{run.json['uses']:,}", f"{run.seconds:.0f}", run.peak_mib])
    print_table(f"Costs, for {given.sample} uses", ["", "all uses", "seconds", "peak MiB"], costs)


if __name__ == "__main__":
    main()
