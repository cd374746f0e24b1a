// A word's senses: a filter for its page, what a person makes of them, and the finished entry.
const shownSenses = { word: "", recipe: "mixture", version: "" };
const tell = (text) => (byId("sense-status").textContent = text);

function senseItem(sense, number, choice) {
  const { word } = shownSenses;
  const own = { sense: sense.name || String(number), recipe: choice.recipe };
  const links = sense.collocates.map((other) => usesLink(other, { uses: word, other, ...own }));
  const source = (at) => sense.sources[at] && `${sense.sources[at].file}:${sense.sources[at].line}`;
  const quoted = sense.examples.slice(0, 2).map((text, at) => quotation({ pieces: [text], source: source(at) }));
  const tick = element("input", { type: "checkbox", value: number, ariaLabel: `tick ${sense.label}` });
  const label = Object.assign(usesLink(`${Math.round(100 * sense.share)}%: ${sense.label}`, { word, ...own }), ofText());
  if ([sense.name, String(number)].includes(choice.sense)) {
    byId("one-sense").replaceChildren("Only the sense ", element("b", ofText(), sense.label), ". ", usesLink("All senses", { word, recipe: choice.recipe }));
    byId("one-sense").hidden = false;
  }
  return element("li", {}, element("div", { className: "row" }, tick, label), links.length > 0 && element("p", { className: "note" }, "Used with ", ...listOf(links)), ...quoted);
}

function showSenses(word, choice, outcome = "") {
  const recipe = choice.recipe ?? "mixture";
  tell(outcome);
  return filling(byId("senses"), async (waiting) => {
    const found = await ask("senses", { word, recipe }, { waiting });
    waiting("Asking");
    Object.assign(shownSenses, { word, recipe, version: found.version });
    byId("induce").hidden = Boolean(found.saved) || recipe === "default";
    tell([outcome, found.saved ? `They are saved in ${found.saved}.` : recipe === "mixture" && "These are rough."].filter(Boolean).join(" "));
    return found.senses.map((sense, number) => senseItem(sense, number, choice));
  });
}

// The senses on screen stay until there are better ones.
async function askLanguageModel() {
  const [{ word }, visit] = [shownSenses, router.visit];
  try {
    await ask("senses", { word, recipe: "default" }, { waiting: (doing) => visit === router.visit && tell(`${doing} …`) });
    if (visit === router.visit) go({ word, recipe: "default" }, { quietly: true });
  } catch (fault) {
    if (visit === router.visit) tell(fault.error);
  }
}

async function editSenses(isSplit) {
  const senses = [...byId("senses").querySelectorAll("input:checked")].map((tick) => Number(tick.value));
  const words = isSplit ? byId("sense-words").value.split(",").filter((word) => word.trim()) : [];
  if (isSplit ? senses.length !== 1 || !words.length : !senses.length) return tell(isSplit ? "Tick one sense, and give some words." : "Tick a sense to name, or several to merge.");
  if (shownSenses.isSaving) return;
  const { word, recipe, version } = shownSenses;
  shownSenses.isSaving = true;
  try {
    await ask("senses", {}, { body: { word, recipe, version, senses, words, name: byId("sense-name").value } });
    byId("sense-form").reset();
    await go({ word }, { replace: true, quietly: true }); // The senses' numbers have changed.
  } catch (fault) {
    if (fault.isOutdated) await showSenses(word, { recipe }, fault.error);
    else tell(fault.error);
  } finally {
    shownSenses.isSaving = false;
  }
}

function exportEntry(format, suffix) {
  const { word, recipe } = shownSenses;
  return filling(byId("exporting"), async (waiting) => {
    const { text } = await ask("entry", { word, recipe, format }, { waiting });
    offerFile(`${word.replaceAll('"', "")}.${suffix}`, URL.createObjectURL(new Blob([text])));
    return [note("The entry quotes your text.")];
  });
}

function listenToSenses() {
  byId("induce").onclick = askLanguageModel;
  byId("export-markdown").onclick = () => exportEntry("markdown", "md");
  byId("export-tei").onclick = () => exportEntry("tei", "xml");
}
