const byId = (id) => document.getElementById(id);
const embedded = JSON.parse(byId("data").textContent);
const whole = (number) => number.toLocaleString("en");
const figure = (number) => (number == null ? "–" : number.toFixed(2));
let model, shownWord, turn = 0;

// Children are appended as nodes or text, never parsed, so the corpus cannot write markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const ofText = () => ({ lang: model.language_code.slice(0, 3), dir: "auto" });
const address = (asked) => `#${new URLSearchParams(asked)}`;
const link = (word, className = "") => element("a", { href: address({ word }), className, ...ofText() }, word);
const none = (text) => element("li", { className: "none" }, text);

// Where answers come from: the file's own data, or the server.

async function ask(path, query, body) {
  const sent = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}?${new URLSearchParams(query)}`, sent).catch(() => {
    throw { error: "The server does not answer. Start `spembed serve` again." };
  });
  const answer = await response.json().catch(() => ({ error: `The server failed (${response.status}).` }));
  if (!response.ok) throw { ...answer, unknown: response.status === 404 };
  return answer;
}

const held = new Map(embedded?.entries.flatMap((entry) => entry.forms.map(([form]) => [form, entry])));
for (const entry of embedded?.entries ?? []) held.set(entry.word, entry);

function slips(a, b) {
  let [older, last] = [[], [...Array(b.length + 1).keys()]];
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? older[j - 2] + 1 : Infinity;
      row[j] = Math.min(last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] !== b[j - 1]), swapped);
    }
    [older, last] = [last, row];
  }
  return last[b.length];
}

function heldEntry(word) {
  const typed = word.normalize("NFC").replace(/’/g, "'").replace(/\s+/g, " ");
  const ways = [typed, typed.toLowerCase(), typed.toLowerCase().replace(/_/g, " ")];
  const entry = ways.map((way) => held.get(way)).find(Boolean);
  if (entry) return entry;
  const near = [...held.keys()].filter((other) => Math.abs(other.length - typed.length) <= 2);
  const close = near.map((other) => [slips(ways[1], other), other]).filter(([count]) => count <= Math.min(2, (typed.length + 1) / 3));
  const longer = embedded.entries.map((one) => one.word).filter((other) => other.startsWith(ways[1]));
  const isListed = embedded.entries.some((one) => [...one.similar, ...one.opposites].some((item) => item.word === typed));
  const scope = `this file holds only the ${whole(model.searchable)} commonest words. \`spembed serve\` shows them all.`;
  const suggestions = [...new Set([...close.sort((a, b) => a[0] - b[0]).map((pair) => pair[1]), ...longer])];
  throw { error: `“${typed}” ${isListed ? "has a vector, but" : "is not here:"} ${scope}`, suggestions: suggestions.slice(0, 6) };
}

// One word's entry.

function quotation({ pieces, pattern, source }) {
  const marked = pieces.map((piece, at) => (at % 2 ? element("mark", {}, piece) : piece));
  const note = element("small", {}, [pattern, source].filter(Boolean).join(" · "));
  return element("blockquote", {}, element("span", ofText(), ...marked), " ", note);
}

function deciders(word, item, decisions) {
  const buttons = ["accept", "reject"].map((decision) => {
    const button = element("button", { type: "button", ariaLabel: `${decision} ${item.word}`, className: decision }, decision);
    button.onclick = () => {
      const chosen = button.ariaPressed === "true" ? "" : decision;
      ask("review", {}, { word, entry: item.word, decision: chosen, kind: item.kind })
        .then(() => (press(chosen), say(`Saved in ${model.review}.`)), (fault) => say(fault.error));
    };
    return button;
  });
  const press = (chosen) => buttons.forEach((button) => (button.ariaPressed = button.className === chosen));
  decisions.then((known) => press(Object.hasOwn(known, item.word) ? known[item.word] : ""));
  return buttons;
}

function listed(entry, item, decisions) {
  const isOpposite = item.kind === "opposite";
  const facts = [
    isOpposite ? `probability ${figure(item.score)}` : item.kind,
    !isOpposite && item.score !== undefined && `cosine ${figure(item.score)}`,
    item.kind !== "related" && item.confidence && `confidence ${figure(item.confidence)}`,
    item.ambiguous && "one of several meanings",
    item.count !== undefined && (item.count ? `${whole(item.count)}× in patterns` : "in no pattern together"),
  ];
  const head = element("div", { className: "row" }, link(item.word, item.kind), element("small", {}, facts.filter(Boolean).join(" · ")));
  if (!embedded) {
    const why = address({ word: entry.word, other: item.word, ...(entry.inferred && { infer: 1 }) });
    if (item.score !== undefined) head.append(element("a", { href: why, ariaLabel: `why ${item.word}` }, "why"));
    if (!isOpposite) head.append(...deciders(entry.word, item, decisions));
  }
  const [first, ...rest] = (item.sentences ?? (item.evidence ? [{ pieces: [item.evidence] }] : [])).map(quotation);
  const more = rest.length ? [element("details", {}, element("summary", {}, "More sentences"), ...rest)] : [];
  return element("li", {}, head, ...(first ? [first] : []), ...more);
}

function showEntry(entry) {
  const decisions = embedded ? null : ask("review", { word: entry.word }).then((found) => found.decisions, (fault) => (say(fault.error), {}));
  const fill = (id, items, ifEmpty) => byId(id).replaceChildren(...(items.length ? items.map((item) => listed(entry, item, decisions)) : [none(ifEmpty)]));
  shownWord = entry.word;
  Object.assign(byId("word"), ofText(), { textContent: entry.word, dir: "ltr" });
  const forms = entry.forms.filter(([, count]) => count).slice(0, 12).map(([form, count]) => `${form} (${whole(count)})`);
  byId("forms").textContent = entry.inferred
    ? "Inferred: the model has no vector of its own for this."
    : `${whole(entry.count)} uses${forms.length ? `, with the forms ${forms.join(", ")}` : ""}`;
  fill("neighbours", entry.similar, "No word shares any evidence with it.");
  fill("opposites", entry.opposites, model.lack_of_contrast ?? "The text shows no clear opposite.");
  byId("result").hidden = false;
  const opposed = new Set(entry.opposites.map((item) => item.word));
  const around = entry.map.map(([word, x, y]) => [link(word, opposed.has(word) ? "opposite" : ""), x, y]);
  drawMap(byId("nearby"), [[Object.assign(link(entry.word), { style: "font-weight: 700" }), 0.5, 0.5], ...around], 9);
  byId("senses").replaceChildren();
  byId("sensing").hidden = !model.senses || entry.inferred;
  if (embedded) return;
  const isCurrent = () => shownWord === entry.word;
  fill("variants", [], "Reading the text …");
  ask("variants", { word: entry.word }).then(
    (found) => isCurrent() && fill("variants", found.variants, "None."),
    (fault) => isCurrent() && fill("variants", [], fault.error),
  );
}

function explanation(found) {
  const line = (text) => element("p", {}, text);
  const moved = found.beta && !found.inferred.length && found.similarity_without_beta !== null ? ` Without the antonym step (β = 0) it is ${figure(found.similarity_without_beta)}.` : "";
  const shared = found.shared_neighbours.map((item) => item.word).join(", ") || "none";
  return [
    line(`${found.words.join(" and ")}: similarity ${figure(found.similarity)}.${moved}`),
    line(`Shared neighbours: ${shared}. The pair stands in the model's patterns ${whole(found.count)} time(s).`),
    ...(found.note ? [line(found.note)] : []),
    ...[...found.patterns, ...found.other_patterns].flatMap((one) =>
      one.examples.map((text, at) => quotation({ pieces: [text], pattern: `${one.pattern} (${one.role}, ${one.count}×)`, source: `${one.sources[at].file}:${one.sources[at].line}` })),
    ),
  ];
}

const say = (...parts) => byId("status").replaceChildren(...parts);

async function showUnknown(word, fault) {
  const variants = embedded || !fault.unknown ? [] : (await ask("variants", { word }).catch(() => ({ variants: [] }))).variants;
  const offers = [...variants.map((item) => item.word), ...(fault.suggestions ?? [])].map((other) => link(other));
  const infer = element("a", { href: address({ word, infer: 1 }) }, "Infer a vector for it");
  return [fault.unknown && !fault.error.includes("inferred") ? `There is no vector for “${word}”.` : fault.error, ...(offers.length ? [" Perhaps:", ...offers] : []), ...(fault.unknown ? [infer] : [])];
}

async function show(word, { infer, other, focus } = {}) {
  const mine = ++turn;
  const asked = infer ? { infer } : {};
  try {
    const entry = embedded ? heldEntry(word) : await ask("word", { word, ...asked });
    const why = other && !embedded ? await ask("explain", { first: word, second: other, ...asked }).then(explanation, (fault) => [fault.error]) : [];
    if (mine !== turn) return;
    showEntry(entry);
    byId("explanation").replaceChildren(...why);
    say(entry.word === word ? "" : `Showing “${entry.word}”.`);
    document.title = `${entry.word} · ${model.name} · spembed`;
    if (focus) byId(why.length ? "explanation" : "word").focus();
  } catch (fault) {
    if (!fault.error) throw fault;
    const parts = await showUnknown(word, fault);
    if (mine !== turn) return;
    byId("result").hidden = true;
    say(...parts);
    if (focus) byId("search").focus();
  }
}

async function follow(focus) {
  const asked = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  byId("search").value = asked.word ?? "";
  byId("other").value = asked.other ?? "";
  if (asked.word) return show(asked.word, { ...asked, focus });
  const example = embedded?.entries.slice(100).find((entry) => entry.opposites[0]?.score > 0.8)?.word ?? model.map[0]?.[0];
  if (example) await show(example);
  if (!location.hash && example) say(`“${example}” is shown as an example.`);
}

function go(asked) {
  if (location.hash === address(asked)) follow(true);
  else location.hash = address(asked);
}

// The whole model.

function table(id, header, rows) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, String(cell))));
  if (rows.length) byId(id).append(element("table", {}, line("th", header), ...rows.map((cells) => line("td", cells))));
}

function showModel() {
  const { corpus, files, scores, settings, skip_gram: peer } = model;
  const others = corpus.files - files.length;
  const source = files.length ? `, from ${files.join(", ")}${others ? ` and ${whole(others)} more` : ""}` : "";
  document.title = `${model.name} · spembed`;
  byId("title").textContent = `${whole(corpus.words)} words of ${model.language}`;
  const priors = settings.prior.length ? ` It also draws on ${settings.prior.join(", ")}.` : "";
  byId("corpus").textContent = `The model ${model.name} has vectors for ${whole(model.vocabulary)} words${source}.${priors}`;
  const simlex = scores.find((score) => score.dataset === "simlex999");
  byId("verdict").textContent = simlex
    ? `It agrees with people's ratings of similarity (SimLex-999) at ρ = ${figure(simlex.spearman)}. Chance is 0, word2vec gets ${figure(peer.simlex999)} from ${peer.million_words} million words of general English, and one person against the others ${figure(simlex.people)}.`
    : "The built-in ratings are English. `spembed eval FILE` scores this model on ratings of your own.";
  if (!scores.length) byId("scores-note").textContent = "None: the built-in ratings do not fit this text.";
  table("scores", ["data set", "ρ", "people", "covered"], scores.map((score) => [score.dataset, figure(score.spearman), figure(score.people), `${score.covered}/${score.pairs}`]));
  const patterns = model.patterns.toSorted((a, b) => b.count - a.count).slice(0, 40);
  table("patterns", ["pattern", "role", "instances"], patterns.map((p) => [p.pattern, p.role, whole(p.count)]));
  const given = Object.entries(settings).filter(([, value]) => !["null", "{}", "[]"].includes(JSON.stringify(value)));
  table("settings", ["setting", "value"], given.map(([name, value]) => [name.replace(/_/g, " "), JSON.stringify(value).replace(/"/g, "")]));
  drawMap(byId("map"), model.map.map(([word, x, y]) => [link(word), x, y]), Math.min(22, 3 + (model.map.length >> 2)));
}

function listen() {
  const typed = () => byId("search").value.trim();
  let pause;
  byId("finder").onsubmit = (event) => (event.preventDefault(), clearTimeout(pause), typed() && go({ word: typed() }));
  byId("search").oninput = () => {
    const preview = () => typed() && (history.replaceState(null, "", address({ word: typed() })), show(typed()));
    // The first letter typed opens a new step in the history, and the later ones rewrite it.
    if (!history.state?.typing) history.pushState({ typing: true }, "");
    clearTimeout(pause);
    pause = setTimeout(() => (preview(), history.replaceState({ typing: true }, "")), embedded ? 0 : 200);
  };
  byId("comparer").onsubmit = (event) => (event.preventDefault(), go({ word: shownWord, other: byId("other").value.trim(), infer: 1 }));
  byId("induce").onclick = async () => {
    const word = shownWord;
    byId("senses").replaceChildren(none("Asking the language model. This takes up to a minute …"));
    const sense = (one) => element("li", {}, `${Math.round(100 * one.share)}%: ${one.substitutes.join(", ")}`, ...one.examples.map((text) => quotation({ pieces: [text] })));
    const items = await ask("senses", { word }).then((found) => found.senses.map(sense), (fault) => [none(fault.error)]);
    if (word === shownWord) byId("senses").replaceChildren(...items);
  };
  addEventListener("hashchange", () => follow(true));
}

async function start() {
  document.body.classList.toggle("live", !embedded);
  model = embedded?.overview ?? (await ask("model", {}));
  showModel();
  listen();
  await follow(false);
}

start().catch((fault) => say(fault.error ?? String(fault)));
