
// The whole model, and what each address and form shows.

const PREVIEW_MILLISECONDS = 250;
let opened, preview;

function table(header, rows) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, String(cell))));
  return element("table", {}, line("th", header), ...rows.map((cells) => line("td", cells)));
}

function showModel() {
  const { corpus, files, settings } = model;
  const others = corpus.files - files.length;
  const source = files.length ? `, from ${files.join(", ")}${others ? ` and ${whole(others)} more` : ""}` : "";
  document.title = `${model.name} · spembed`;
  document.body.classList.toggle("with-text", !embedded && model.has_text);
  byId("title").textContent = `${whole(corpus.words)} words of ${model.language}`;
  const models = [...settings.prior, settings.judge].filter(Boolean);
  const helped = models.length ? ` It also draws on ${models.join(" and ")}.` : "";
  byId("corpus").textContent = `The model ${model.name} has vectors for ${whole(model.vocabulary)} words${source}.${helped}`;
  const patterns = model.patterns.toSorted((a, b) => b.count - a.count).slice(0, 40);
  byId("patterns").replaceChildren(table(["pattern", "role", "instances"], patterns.map((p) => [p.pattern, p.role, whole(p.count)])));
  const given = Object.entries(settings).filter(([, value]) => !["null", "{}", "[]"].includes(JSON.stringify(value)));
  byId("settings").replaceChildren(table(["setting", "value"], given.map(([name, value]) => [name.replace(/_/g, " "), JSON.stringify(value).replace(/"/g, "")])));
}

async function findings(waiting) {
  const { scores, map, about } = embedded?.overview ?? (await ask("model", {}, { waiting }));
  const span = [...new Set(about.years)].join(" to ");
  const titled = about.titles?.length ? `, such as ${about.titles.map((title) => `“${title}”`).join(", ")}` : `, in ${model.files.join(", ")}${model.corpus.files > model.files.length ? " and more" : ""}`;
  byId("about").textContent = about.documents ? `${plural(about.documents, "document")}${span && ` from ${span}`}${titled}.` : "";
  const [simlex, peer] = [scores.find((score) => score.dataset === "simlex999"), model.skip_gram];
  byId("verdict").textContent = simlex
    ? `It agrees with people's ratings of similarity (SimLex-999) at ρ = ${figure(simlex.spearman)}. Chance is 0, word2vec gets ${figure(peer.simlex999)} from ${peer.million_words} million words of general English, and one person against the others ${figure(simlex.people)}.`
    : "The built-in ratings are English. `spembed eval FILE` scores this model on ratings of your own.";
  drawMap(byId("map"), map.map(([word, x, y]) => [link(word), x, y]), Math.min(22, 3 + (map.length >> 2)));
  const rows = scores.map((score) => [score.dataset, figure(score.spearman), figure(score.people), `${score.covered}/${score.pairs}`]);
  return rows.length ? [table(["data set", "ρ", "people", "covered"], rows)] : [];
}

async function draw(view, given, { quietly }) {
  if (!quietly) clearTimeout(preview);
  await opened;
  byId("model-view").hidden = view !== "word";
  if (!quietly && router.isArriving) byId("search").value = given.word ?? "";
  byId("other").value = given.other ?? "";
  if (given.word && view === "word") return showWord(given.word, given);
  byId("result").hidden = true;
  say("");
  document.title = `${model.name} · spembed`;
  return { uses: showUses, find: showMatches, parts: showParts, review: showReview }[view]?.(given);
}

function listen() {
  const value = (id) => byId(id).value.trim();
  const onSubmit = (id, act) => (byId(id).onsubmit = (event) => (event.preventDefault(), clearTimeout(preview), act(event)));
  onSubmit("finder", () => goTyping({ word: value("search") }, false));
  onSubmit("comparer", () => go({ ...asked(), other: value("other") }));
  onSubmit("narrower", () => go({ ...(asked().uses === value("query") && asked()), uses: value("query"), where: value("where"), sort: value("sort"), page: "" }));
  onSubmit("seeker", () => go({ find: 1, text: value("sought"), where: value("sought-where") }));
  onSubmit("splitter", () => go({ parts: 1, first: value("first"), second: value("second"), control: value("control") }));
  onSubmit("sense-form", (event) => editSenses(event.submitter?.id === "split-sense" || Boolean(value("sense-words"))));
  byId("sort").onchange = () => byId("narrower").requestSubmit();
  byId("search").oninput = () => {
    clearTimeout(preview);
    preview = setTimeout(() => goTyping({ word: value("search") }, true), embedded ? 0 : PREVIEW_MILLISECONDS);
  };
  byId("reviewing").checked = sessionStorage.reviewing === "true";
  byId("reviewing").onchange = () => (sessionStorage.reviewing = byId("reviewing").checked);
  listenToSenses();
  listenToReview();
}

async function open() {
  model = embedded?.overview ?? (await ask("model", { brief: 1 }));
  showModel();
  filling(byId("scores"), findings);
}

document.body.classList.toggle("live", !embedded);
listen();
opened = open();
startRouter(draw).catch((fault) => say(fault.error ?? String(fault)));
