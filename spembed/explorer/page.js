
// The whole model, and the way from one view to another.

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
  const { scores, map } = embedded?.overview ?? (await ask("model", {}, { waiting }));
  const [simlex, peer] = [scores.find((score) => score.dataset === "simlex999"), model.skip_gram];
  byId("verdict").textContent = simlex
    ? `It agrees with people's ratings of similarity (SimLex-999) at ρ = ${figure(simlex.spearman)}. Chance is 0, word2vec gets ${figure(peer.simlex999)} from ${peer.million_words} million words of general English, and one person against the others ${figure(simlex.people)}.`
    : "The built-in ratings are English. `spembed eval FILE` scores this model on ratings of your own.";
  drawMap(byId("map"), map.map(([word, x, y]) => [link(word), x, y]), Math.min(22, 3 + (map.length >> 2)));
  const rows = scores.map((score) => [score.dataset, figure(score.spearman), figure(score.people), `${score.covered}/${score.pairs}`]);
  return rows.length ? [table(["data set", "ρ", "people", "covered"], rows)] : [];
}

const asked = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function showView(view) {
  for (const name of ["word", "uses", "find", "parts", "review"]) byId(`${name}-view`).hidden = name !== view;
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.dataset.views.includes(view) ? "page" : null;
  byId("model-view").hidden = view !== "word";
}

const linksTo = (href) => [...document.querySelectorAll("a")].filter((one) => one.getAttribute("href") === href);

// Back returns to the link that was followed.
function rememberLink(event) {
  const href = event.target.closest("a")?.getAttribute("href");
  if (href?.startsWith("#")) history.replaceState({ href, place: linksTo(href).indexOf(event.target.closest("a")) }, "");
}

async function follow() {
  await opened;
  clearTimeout(preview);
  const [given, hash] = [asked(), location.hash];
  const view = embedded ? "word" : (["uses", "find", "parts", "review"].find((name) => given[name]) ?? "word");
  const wasTyping = document.activeElement === byId("search") && byId("search").dataset.typed;
  showView(view);
  if (!wasTyping) byId("search").value = given.word ?? "";
  byId("other").value = given.other ?? "";
  byId("result").hidden ||= !given.word;
  if (!given.word) say("");
  const shown = { word: () => given.word && showWord(given.word, given), uses: showUses, find: showMatches, parts: showParts, review: showReview }[view];
  const start = await shown(given);
  const followed = () => linksTo(history.state?.href)[history.state?.place];
  // The link that was followed may be in a part that is still being fetched.
  while (history.state && !followed() && hash === location.hash && byId("result").querySelector("[aria-busy=true]")) await pause(50);
  if (hash !== location.hash || byId("search").dataset.typed) return;
  const target = followed() ?? start;
  if (!target) return;
  target.focus({ preventScroll: true });
  const block = target.tagName === "A" ? "center" : target.id === "explanation" ? "start" : "nearest";
  target.scrollIntoView({ block });
}

function go(wanted) {
  delete byId("search").dataset.typed;
  if (location.hash === address(wanted)) follow();
  else location.hash = address(wanted);
}

function listen() {
  const value = (id) => byId(id).value.trim();
  const onSubmit = (id, wanted) => (byId(id).onsubmit = (event) => (event.preventDefault(), clearTimeout(preview), go(wanted())));
  onSubmit("finder", () => ({ word: value("search") }));
  onSubmit("comparer", () => ({ word: shownWord, other: value("other") }));
  onSubmit("narrower", () => ({ ...asked(), where: value("where") }));
  onSubmit("seeker", () => ({ find: 1, text: value("sought"), where: value("sought-where") }));
  onSubmit("splitter", () => ({ parts: 1, first: value("first"), second: value("second") }));
  // A pause shows the word so far. Only Enter makes a step in the history.
  byId("search").oninput = () => {
    byId("search").dataset.typed = "yes";
    clearTimeout(preview);
    preview = setTimeout(() => opened.then(() => value("search") && showWord(value("search"))), embedded ? 0 : PREVIEW_MILLISECONDS);
  };
  byId("induce").onclick = () => filling(byId("senses"), (waiting) => senses(shownWord, "default", waiting));
  byId("reviewing").checked = sessionStorage.reviewing === "true";
  byId("reviewing").onchange = () => (sessionStorage.reviewing = byId("reviewing").checked);
  history.scrollRestoration = "manual";
  addEventListener("click", rememberLink);
  addEventListener("hashchange", () => (delete byId("search").dataset.typed, follow()));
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
follow().catch((fault) => say(fault.error ?? String(fault)));
