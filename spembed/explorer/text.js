
// What is read from the text itself: concordances, frequencies, and two parts side by side.

const SHOWN_USES = 100, SHOWN_CHANGES = 30, SHOWN_MATCHES = 30;

// A bar for each row, with an optional interval. Its label is a link.
function barChart(rows) {
  const most = Math.max(...rows.map((row) => row.interval?.[1] ?? row.value), 1e-9);
  const share = (value) => `${(100 * Math.max(value, 0)) / most}%`;
  const bar = ({ value, interval, isChance }) =>
    element("span", { className: "track" },
      element("span", { className: isChance ? "bar chance" : "bar", style: `width: ${share(value)}` }),
      interval && element("span", { className: "whisker", style: `left: ${share(interval[0])}; width: ${share(interval[1] - interval[0])}` }));
  return element("div", { className: "chart" }, ...rows.flatMap((row) => [row.label, bar(row), element("small", {}, row.text)]));
}

function conditionOf(by, value) {
  const [field, width] = by.split("/");
  return width ? `${field}>=${parseInt(value)},${field}<${parseInt(value) + Number(width)}` : `${field}=${value}`;
}

async function frequencyChart(word, choice, waiting) {
  const { by } = await ask("fields", {}, { waiting });
  if (!by) return [note("The documents have no year or other field to group them by. `build --metadata` gives them some.")];
  const { groups } = await ask("uses", { word, top: 0, by, ...choice }, { waiting });
  const rows = groups.map((group) => ({
    label: usesLink(group.value, { uses: word, where: conditionOf(by, group.value), ...choice }),
    value: group.per_million,
    interval: group.interval,
    text: whole(Math.round(group.per_million)),
  }));
  return [note(`Uses per million words, by ${by.split("/")[0]}. The thin line is a 95% interval.`), barChart(rows)];
}

function concordanceLine(use) {
  const source = facts(`${use.file}:${use.line}`);
  source.title = Object.entries(use.fields).map((pair) => pair.join(": ")).join("\n");
  const [before, after] = (use.pieces ?? [[use.before], [use.after]]).map((pieces) => pieces.map((piece, at) => (at % 2 ? element("mark", { className: "other" }, piece) : piece)));
  const sides = [element("span", { className: "before" }, ...before), element("span", { className: "after" }, element("mark", {}, use.word), ...after)];
  return element("li", { title: use.before + use.word + use.after, ...ofText() }, ...sides, source);
}

async function showUses(given) {
  const { uses: word, other = "", where = "", sort = "", relation, sense, recipe } = given;
  const page = Math.max(parseInt(given.page) || 1, 1);
  const narrowed = `${other && ` with ${other}`}${relation ? ` as ${frame(word, relation)}` : ""}${sense ? `, in the sense ${sense}` : ""}`;
  byId("uses-title").replaceChildren(...(word ? ["Uses of ", link(word), narrowed] : ["Concordance"]));
  [byId("query").value, byId("where").value, byId("sort").value] = [word, where, sort];
  document.title = `${byId("uses-title").textContent} · spembed`;
  await filling(byId("concordance"), async (waiting) => {
    if (!word) return [];
    const found = await ask("uses", { word, other, where, sort, page, relation, sense, recipe, marked: 1, top: SHOWN_USES }, { waiting });
    const last = Math.ceil(found.count / SHOWN_USES);
    const steps = { First: page > 1 && 1, Previous: page > 1 && page - 1, Next: page < last && page + 1, Last: page < last && last };
    const pager = () => last > 1 && element("p", { className: "row pager" }, `Page ${whole(page)} of ${whole(last)}`, ...Object.entries(steps).map(([label, to]) => to && usesLink(label, { ...given, page: to })));
    return [note(`${plural(found.count, "use")}.`), pager(), element("ol", { className: "kwic" }, ...found.uses.map(concordanceLine)), pager()];
  });
  return byId("uses-title");
}

async function showMatches({ text = "", where = "" }) {
  [byId("sought").value, byId("sought-where").value] = [text, where];
  document.title = "Sentences · spembed";
  await filling(byId("matches"), async (waiting) => {
    if (!text) return [];
    const { matches } = await ask("find", { text, where, top: SHOWN_MATCHES }, { waiting });
    const quoted = (one) => quotation({ pieces: [one.text], pattern: figure(one.score), source: `${one.file}:${one.line}` });
    return matches.length ? matches.map(quoted) : [note("Those documents have no sentence.")];
  });
  return byId("find-title");
}

function changedWord(one, parts) {
  const side = (near, at) =>
    element("div", {},
      element("p", {}, element("b", {}, parts[at]), ": ", usesLink(plural(one.counts[at], "use"), { uses: one.word, where: parts[at] }), near.length > 0 && ", nearer to ", ...listOf(near.map((word) => link(word)))),
      ...one.examples[at].map(quotedUse));
  const sure = one.q < 0.05 ? `hardly chance (q ${one.q < 0.001 ? "< .001" : `= ${one.q.toFixed(3)}`})` : `may be chance (q = ${figure(one.q)})`;
  const rate = `${(2 ** Math.abs(one.keyness)).toFixed(1)} times as common in ${parts[Number(one.keyness > 0)]}`;
  const head = element("div", { className: "row" }, link(one.word), facts(`distance ${figure(one.distance)} (${one.interval.map(figure).join(" to ")})`, sure, rate));
  return element("li", {}, head, element("div", { className: "columns" }, ...[one.lost, one.gained].map(side)));
}

async function showParts({ first = "", second = "", control = "" }) {
  [byId("first").value, byId("second").value, byId("control").value] = [first, second, control];
  document.title = "Two parts · spembed";
  filling(byId("fields"), async (waiting) => {
    const { fields } = await ask("fields", {}, { waiting });
    return Object.entries(fields).map(([name, values]) => element("li", {}, element("b", {}, name), ": ", values.map((value) => value.slice(0, 30)).join(", ")));
  });
  await filling(byId("changes"), async (waiting) => {
    if (!first || !second) return [];
    const { words } = await ask("changes", { first, second, control, top: SHOWN_CHANGES }, { waiting });
    const items = words.map((one) => changedWord(one, [first, second]));
    const jump = (one, at) => element("button", { type: "button", className: "plain", onclick: () => items[at].querySelector("a").focus() }, one.word);
    const chart = barChart(words.map((one, at) => ({ label: jump(one, at), value: one.distance, interval: one.interval, isChance: one.q >= 0.05, text: figure(one.distance) })));
    const sure = words.filter((one) => one.q < 0.05).length;
    const others = sure < words.length ? " A hollow bar may be chance." : "";
    const summary = note(`${sure} of these ${words.length} ${sure === 1 ? "is" : "are"} beyond chance.${others} The thin line is a 95% interval.`);
    return [element("h3", {}, "How far each word's use moved"), summary, chart, element("h3", {}, "Side by side"), element("ol", { className: "entries" }, ...items)];
  });
  return byId("parts-title");
}
