"""The search guide's own index and queries, in an OpenSearch that this script starts.

conda-forge has the package `opensearch`. Make the empty folder `plugins` beside its `bin`.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, Request, build_opener

from common import parser, print_table, workspace_of

import spembed

GUIDE = Path(__file__).parent.parent / "docs" / "guides" / "search.md"
NOBODY = 65534
SHOP_QUERIES = ["tire pump", "stuffed animal", "hard drive", "olive oil", "universal remote"]
SHOP_QUERIES += ["point of sale", "become", "cell phones", "sofa"]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def ask(port: int, method: str, path: str, body: object = None) -> dict:
    data = None if body is None else json.dumps(body).encode()
    request = Request(
        f"http://127.0.0.1:{port}/{path}", data, {"Content-Type": "application/json"}, method=method
    )
    try:
        return json.load(build_opener(ProxyHandler({})).open(request))
    except HTTPError as refusal:
        return json.load(refusal)


@contextmanager
def running(program: Path, folder: Path) -> Iterator[int]:
    port = free_port()
    settings = {"discovery.type": "single-node", "network.host": "127.0.0.1", "http.port": port}
    settings |= {"transport.port": free_port(), "path.data": folder, "path.logs": folder}
    settings["cluster.routing.allocation.disk.threshold_enabled"] = "false"
    (folder / "config" / "opensearch.yml").write_text(
        "".join(f"{name}: {value}\n" for name, value in settings.items())
    )
    options = folder / "config" / "jvm.options"
    options.write_text(re.sub(".*logs/.*", "", options.read_text()))  # Its own may be read-only.
    user = NOBODY if os.geteuid() == 0 else None
    for path in [folder, *folder.rglob("*")] if user else ():
        os.chown(path, user, -1)
    environment = os.environ | {"OPENSEARCH_PATH_CONF": str(folder / "config")}
    with subprocess.Popen(
        [program], env=environment, user=user, stdout=subprocess.DEVNULL
    ) as server:
        try:
            while server.poll() is None:
                try:
                    ask(port, "GET", "_cluster/health?wait_for_status=green")
                    break
                except URLError:
                    time.sleep(1)
            if server.poll() is not None:
                sys.exit("OpenSearch did not start.")
            yield port
        finally:
            server.terminate()


def rows(port: int, files: dict[str, list[Path]], pairs: list[tuple[str, str]]):
    """Each word is asked for, among documents that each hold one entry."""
    index = json.loads(re.findall(r"```json\n(.*?)```", GUIDE.read_text(), re.S)[0])
    for name, paths in files.items():
        for number, path in enumerate(paths):
            index["settings"]["analysis"]["filter"]["rules"]["synonyms_path"] = path.name
            made = ask(port, "PUT", f"{name}-{number}", index)
            assert made.get("acknowledged"), made
        for number, (_, entry) in enumerate(pairs):
            ask(port, "PUT", f"{name}-0/_doc/{number}", {"text": entry})
        ask(port, "POST", f"{name}-0/_refresh")

        def finds(number: int, word: str, analyzer: str, name: str = name) -> bool:
            match = {"match": {"text": {"query": word, "analyzer": analyzer}}}
            query = {"bool": {"must": match, "filter": {"ids": {"values": [str(number)]}}}}
            return bool(ask(port, "POST", f"{name}-0/_count", {"query": query})["count"])

        found = [
            sum(finds(n, w, a) for n, (w, _) in enumerate(pairs)) for a in ("plain", "expanded")
        ]
        yield (
            name,
            len(paths),
            sum(len(p.read_text().splitlines()) for p in paths),
            len(pairs),
            *found,
        )


def shop_rows(port: int, file: Path):
    """The words that a query gains, with the rules before the stemmer and after it."""
    index = json.loads(re.findall(r"```json\n(.*?)```", GUIDE.read_text(), re.S)[0])
    analysis = index["settings"]["analysis"]
    analysis["filter"]["rules"]["synonyms_path"] = file.name
    late = [*analysis["analyzer"]["plain"]["filter"], "rules"]
    analysis["analyzer"]["late"] = {"tokenizer": "standard", "filter": late}
    assert (made := ask(port, "PUT", "shop", index)).get("acknowledged"), made

    def tokens(query: str, analyzer: str) -> set[str]:
        found = ask(port, "POST", "shop/_analyze", {"analyzer": analyzer, "text": query})
        return {one["token"] for one in found["tokens"]}

    for query in SHOP_QUERIES:
        gained = (tokens(query, one) - tokens(query, "plain") for one in ("expanded", "late"))
        yield query, *(" ".join(sorted(words)) or "nothing" for words in gained)


def shop_file(shop: Path, cache: Path, folder: Path) -> Path:
    """The shop's default file, after a review that accepts pairs with a stop word."""
    model = workspace_of([shop], cache).build(pretrained=True, terms="auto")
    rows = ["decision\tword\tentry", "accept\tpoint of sale\tcheckout", "accept\tbe\tbecome"]
    (review := folder / "review.tsv").write_text("\n".join(rows))
    found = model.thesaurus(review=review)
    return spembed.write_thesaurus(found, folder / "shop.txt", "opensearch")[0]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--program", type=Path, required=True, help="bin/opensearch")
    arguments.add_argument("--config", type=Path, required=True, help="its folder of settings")
    arguments.add_argument("--shop", type=Path, help="a file of a shop's reviews")
    given = arguments.parse_args()
    model = workspace_of(given.corpus, given.cache).build()
    plain = model.thesaurus()
    with tempfile.TemporaryDirectory() as name:
        config = shutil.copytree(given.config, Path(name, "config"))
        files = {
            kind: spembed.write_thesaurus(found, config / f"{kind}.txt", "opensearch")
            for kind, found in (("default", plain), ("search", model.thesaurus(search=True)))
        }
        shop = given.shop and shop_file(given.shop, given.cache, config)
        written = {rule.split(" => ")[0] for rule in files["default"][0].read_text().splitlines()}
        pairs = [(word, entries[0].word) for word, entries in plain.items() if word in written]
        with running(given.program, Path(name)) as port:
            header = ["", "files", "rules", "words asked", "entry found without", "and with them"]
            title = f"OpenSearch {ask(port, 'GET', '')['version']['number']}"
            print_table(title, header, rows(port, files, pairs[:300]))
            if shop:
                header = ["", "rules before the stemmer", "after it"]
                print_table("What a query gains", header, shop_rows(port, shop))


if __name__ == "__main__":
    main()
