"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const whole = (number) => number.toLocaleString("en");
const figure = (number) => (number === null ? "undefined" : number.toFixed(3));

// Children are appended as nodes or text, never parsed, so the corpus cannot write markup.
function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function fillTable(id, header, rows) {
  const line = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, String(cell))));
  byId(id).append(line("th", header), ...rows.map((cells) => line("td", cells)));
}

const fold = (word) => word.normalize("NFC").replace(/’/g, "'").replace(/[\s_]+/g, " ").trim();
const rows = new Map([...data.forms, ...data.entries.map((entry, row) => [entry.word, row])]);

function lookUp(word) {
  byId("search").value = word;
  show();
  byId("search").scrollIntoView({ block: "nearest", behavior: "smooth" });
}

function link(word) {
  if (!rows.has(word)) return element("span", word);
  const button = element("button", word);
  button.addEventListener("click", () => lookUp(word));
  return button;
}

function fillList(id, items, ifEmpty) {
  const none = element("li", ifEmpty);
  none.className = "none";
  byId(id).replaceChildren(...(items.length ? items : [none]));
}

function scored([word, score]) {
  const item = element("li", link(word), element("small", score.toFixed(2)));
  item.style.setProperty("--share", `${100 * score}%`);
  return item;
}

function quoted([text, source, pattern, partner], word) {
  const isOfPair = (token) => {
    const lemma = data.entries[rows.get(token.toLowerCase())]?.word ?? token.toLowerCase();
    return lemma === word || lemma === partner;
  };
  const pieces = text.split(/([\p{L}\p{M}\p{N}]+)/u).map((t) => (isOfPair(t) ? element("mark", t) : t));
  return element("li", ...pieces, element("small", `${pattern} · ${source}`));
}

function show() {
  const typed = fold(byId("search").value);
  const entry = data.entries[rows.get(typed) ?? rows.get(typed.toLowerCase())];
  const scope = `This page holds the ${whole(data.entries.length)} commonest words.`;
  byId("result").hidden = !entry;
  if (!entry) {
    const close = data.entries.filter(({ word }) => typed && word.startsWith(typed.toLowerCase()));
    byId("status").replaceChildren(
      typed ? `No “${typed}” here. ${scope}` : scope,
      ...close.slice(0, 8).map(({ word }) => link(word)),
    );
    return;
  }
  byId("status").textContent = entry.word === typed ? scope : `Showing “${entry.word}”.`;
  fillList("neighbours", entry.similar.map(scored), "None.");
  fillList("opposites", entry.opposites.map(scored), "No clear opposite.");
  const sentences = entry.sentences.map((sentence) => quoted(sentence, entry.word));
  fillList("sentences", sentences, "It shares no pattern with these words.");
}

function drawMap() {
  const shape = (tag, attributes, ...children) => {
    const node = document.createElementNS(byId("map").namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children);
    return node;
  };
  const labels = [];
  const dots = [];
  for (const [row, across, down, group] of data.map) {
    const { word } = data.entries[row];
    const [x, y, half] = [50 + 980 * across, 20 + 625 * down, 3.4 * word.length + 2];
    // Commoner words come first; one whose label would overlap theirs becomes a dot.
    const fits = labels.every((l) => Math.abs(l.y - y) > 11 || Math.abs(l.x - x) > l.half + half);
    const mark = fits
      ? shape("text", { x, y, "text-anchor": "middle" }, word)
      : shape("circle", { cx: x, cy: y - 4, r: 2 }, shape("title", {}, word));
    const point = shape("g", { style: `--hue: ${(200 + 135 * group) % 360}` }, mark);
    point.addEventListener("click", () => lookUp(word));
    (fits ? labels : dots).push({ x, y, half, point });
  }
  byId("map").append(...[...dots, ...labels].map(({ point }) => point));
}

document.title = `${data.name} · spembed report`;
byId("title").textContent = data.name;
const facts = {
  "words of text": whole(data.corpus.words),
  "distinct words": whole(data.corpus.types),
  files: whole(data.corpus.files),
  language: data.language,
  vectors: whole(data.vocabulary),
  dimensions: whole(data.dimensions),
};
for (const [name, value] of Object.entries(facts)) {
  byId("corpus").append(element("div", element("dt", name), element("dd", value)));
}
fillTable(
  "patterns",
  ["pattern", "role", "instances"],
  data.patterns.filter(({ used }) => used).map((p) => [p.pattern, p.role, whole(p.count)]),
);
fillTable(
  "scores",
  ["data set", "ρ", "95% interval", "covered"],
  data.scores.map((score) => [
    score.dataset,
    figure(score.spearman),
    score.interval ? score.interval.map(figure).join(" to ") : "undefined",
    `${score.covered}/${score.pairs}`,
  ]),
);
fillTable(
  "settings",
  ["setting", "value"],
  Object.entries(data.settings)
    .filter(([, value]) => value !== null && JSON.stringify(value) !== "{}")
    .map(([name, value]) => [name.replace(/_/g, " "), JSON.stringify(value).replace(/"/g, "")]),
);
drawMap();
byId("search").addEventListener("input", show);
// Open on a word that has something to show, with the box left free for typing.
const isClear = (entry) => entry.opposites[0]?.[1] > 0.8;
const opening = data.entries.slice(100).find(isClear) ?? data.entries[0];
byId("search").value = opening.word;
show();
byId("search").value = "";
byId("status").textContent = `Showing “${opening.word}” as an example. ${byId("status").textContent}`;
