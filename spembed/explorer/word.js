
// A word's page: a draft of its entry, and the comparison with another word.

const SHOWN_COLLOCATES = 30;
let shownWord, turn = 0;

// The page's review controls for one pair. Those of the same pair in another list follow them.
function deciders(word, item) {
  const outcome = element("small", { className: "outcome", role: "status" });
  const buttons = ["accept", "reject"].map((decision) => {
    const button = element("button", { type: "button", ariaLabel: `${decision} ${item.word}`, ariaPressed: false, className: decision }, decision);
    button.dataset.entry = item.word;
    button.onclick = async () => {
      const chosen = button.ariaPressed === "true" ? "" : decision;
      outcome.textContent = "Saving …";
      try {
        await ask("review", {}, { body: { word, entry: item.word, decision: chosen, kind: item.kind === "related" ? "synonym" : item.kind } });
        outcome.textContent = `Saved in ${model.review}.`;
        await showDecisions(word);
      } catch (fault) {
        outcome.textContent = fault.error;
      }
    };
    return button;
  });
  return element("span", { className: "deciders row" }, ...buttons, outcome);
}

async function showDecisions(word) {
  const buttons = [...byId("result").querySelectorAll("[data-entry]")];
  const entries = [...new Set(buttons.map((button) => button.dataset.entry))].slice(0, 50);
  const { decisions } = await ask("review", [["word", word], ...entries.map((entry) => ["entry", entry])]);
  for (const button of buttons) button.ariaPressed = Object.hasOwn(decisions, button.dataset.entry) && decisions[button.dataset.entry] === button.className;
}

function listed(entry, item) {
  const isOpposite = item.kind === "opposite";
  const kind = item.kind === "synonym" ? (item.confirmed ? "synonym, says the judge" : "perhaps a synonym") : item.kind !== "related" && item.kind;
  const described = facts(
    isOpposite ? item.sureness : kind,
    !isOpposite && item.score !== undefined && `similarity ${figure(item.score)}`,
    item.ambiguous && "one of several meanings",
    item.count > 0 && `side by side ${plural(item.count, "time")}`,
  );
  const head = element("div", { className: "row" }, link(item.word, item.kind), described);
  if (!embedded) {
    const why = address({ word: entry.word, other: item.word, infer: entry.inferred && 1 });
    if (item.score !== undefined) head.append(element("a", { href: why, ariaLabel: `why ${item.word}` }, "why"));
    if (!isOpposite) head.append(deciders(entry.word, item));
  }
  const sentences = item.sentences ?? (item.evidence ? [{ pieces: [item.evidence] }] : []);
  return element("li", {}, head, ...sentences.slice(0, 1).map(quotation));
}

function frame(word, relation) {
  const [side, linking] = relation.split(": ");
  return ({ before: ["…", linking, word], after: [word, linking, "…"] }[side] ?? [word, side, "…"]).filter(Boolean).join(" ");
}

async function sketch(word, waiting) {
  const { collocates } = await ask("collocates", { word, top: SHOWN_COLLOCATES }, { waiting });
  const groups = [...Map.groupBy(collocates, (one) => one.relation)].map(([relation, members]) => {
    const links = members.map((one) => Object.assign(usesLink(one.word, { uses: word, other: one.word }), ofText(), { title: `${plural(one.count, "time")}: ${one.example}` }));
    return element("li", {}, element("b", ofText(), frame(word, relation)), " ", ...listOf(links));
  });
  return groups.length ? groups : [note("It has too few uses to show any.", "li")];
}

async function senses(word, recipe, waiting) {
  const found = await ask("senses", { word, recipe }, { waiting });
  return found.senses.map((sense) => {
    const links = sense.collocates.map((other) => usesLink(other, { uses: word, other }));
    const quoted = sense.examples.slice(0, 2).map((text, at) => quotation({ pieces: [text], source: `${sense.sources[at].file}:${sense.sources[at].line}` }));
    const label = element("b", ofText(), `${Math.round(100 * sense.share)}%: ${sense.substitutes.slice(0, 5).join(", ")}`);
    return element("li", {}, label, links.length > 0 && element("p", { className: "note" }, "Used with ", ...listOf(links)), ...quoted);
  });
}

function showText(word, { isInferred }) {
  filling(byId("variants"), async (waiting) => {
    const { variants } = await ask("variants", { word }, { waiting });
    setTimeout(() => shownWord === word && showDecisions(word).catch(() => {}));
    return variants.length ? variants.map((item) => listed({ word }, item)) : [note("None.", "li")];
  });
  if (!model.has_text) return;
  byId("all-uses").href = address({ uses: word });
  filling(byId("examples"), async (waiting) => (await ask("uses", { word, good: 1, top: 4 }, { waiting })).uses.map(quotedUse));
  filling(byId("collocates"), (waiting) => sketch(word, waiting));
  filling(byId("frequency"), (waiting) => frequencyChart(word, waiting));
  byId("sensing").hidden = isInferred;
  if (!isInferred) filling(byId("senses"), (waiting) => senses(word, "mixture", waiting));
}

function showEntry(entry) {
  const fill = (id, items, ifEmpty) => byId(id).replaceChildren(...(items.length ? items.map((item) => listed(entry, item)) : [note(ifEmpty, "li")]));
  shownWord = entry.word;
  Object.assign(byId("word"), ofText(), { textContent: entry.word, dir: "ltr" });
  const forms = entry.forms.filter(([, count]) => count).slice(0, 12).map(([form, count]) => `${form} (${whole(count)})`);
  byId("forms").textContent = entry.note ?? `${plural(entry.count, "use")}${forms.length ? `, with the forms ${forms.join(", ")}` : ""}${entry.weak ? ". That is too few to trust these lists." : ""}`;
  byId("forms").classList.toggle("weak", Boolean(entry.weak));
  byId("vectors").hidden = byId("mapping").hidden = byId("comparer").hidden = !entry.similar;
  byId("result").hidden = false;
  if (entry.similar) {
    fill("neighbours", entry.similar, "No word shares any evidence with it.");
    const others = (entry.other_classes ?? []).map((word) => link(word));
    byId("other-classes").replaceChildren(...(others.length ? ["Near too, but of another class or built from it: ", ...listOf(others)] : []));
    fill("opposites", entry.opposites, model.lack_of_contrast ?? "The text shows no clear opposite.");
    const opposed = new Set(entry.opposites.map((item) => item.word));
    const around = entry.map.map(([word, x, y]) => [link(word, opposed.has(word) ? "opposite" : ""), x, y]).filter(([node]) => node.href);
    drawMap(byId("nearby"), [[Object.assign(link(entry.word), { style: "font-weight: 700" }), 0.5, 0.5], ...around], 9);
  }
  if (embedded) return;
  showDecisions(entry.word).catch(() => {});
  showText(entry.word, { isInferred: !entry.count });
}

function explanation(found) {
  const line = (text) => element("p", {}, text);
  const before = found.similarity_without_beta;
  const isParted = found.beta && !found.inferred.length && before !== null && before - found.similarity > 0.1;
  const isContrast = (one) => ["antonym", "contrast"].includes(one.role);
  const patterns = [...found.patterns, ...found.other_patterns].toSorted((a, b) => isContrast(b) - isContrast(a));
  const quoted = new Map(patterns.flatMap((one) => one.examples.map((text, at) => [text, [one, at]])).reverse());
  return [
    element("h3", {}, `${found.words.join(" and ")}: similarity ${figure(found.similarity)}`),
    ...found.notes.map((text) => element("p", { className: "weak" }, text)),
    isParted && line(`They stand in the same places, but are taken for opposites or for members of a set. That brought the score down from ${figure(before)}.`),
    found.verdict && line(`The judge reads them as: ${found.verdict.reading}.`),
    element("p", {}, "Near to both: ", ...listOf(found.shared_neighbours.map((item) => link(item.word)))),
    element("p", {}, `They stand side by side in a pattern ${plural(found.count, "time")}. `, model.has_text && usesLink("All sentences with both", { uses: found.words[0], other: found.words[1] })),
    found.note && line(found.note),
    ...[...quoted.values()].reverse().map(([one, at]) => quotation({ pieces: one.pieces[at], pattern: `${one.pattern} (${one.role}, ${one.count}×)`, source: `${one.sources[at].file}:${one.sources[at].line}` })),
  ];
}

function offers(word, fault, asked) {
  const close = (fault.suggestions ?? []).map((other) => (asked ? usesLink(other, { ...asked, other }) : link(other)));
  const canGuess = fault.unknown && !fault.error.includes("inferred");
  const guess = usesLink("Guess a vector for it", { ...(asked ?? { word }), infer: 1 });
  return [canGuess ? `There is no vector for “${word}”.` : fault.error, ...(close.length ? [" Perhaps:", ...close] : []), ...(canGuess ? [guess] : [])];
}

async function compare(word, other, infer) {
  try {
    return explanation(await ask("explain", { first: word, second: other, marked: 1, infer }));
  } catch (fault) {
    return [element("p", { className: "note" }, ...offers(other, fault, { word, other }))];
  }
}

// Returns what should take the focus.
async function showWord(word, { infer, other } = {}) {
  const mine = ++turn;
  const sign = setTimeout(() => mine === turn && say(element("span", { className: "waiting" }, `Looking up “${word}” …`)), 150);
  try {
    const entry = embedded ? heldEntry(word) : await ask("word", { word, sure: 1, infer: Boolean(infer) });
    if (mine !== turn) return;
    showEntry(entry);
    say(entry.word === word ? "" : `Showing “${entry.word}”.`);
    document.title = `${entry.word} · ${model.name} · spembed`;
    clearTimeout(sign);
    const isPair = Boolean(other) && !embedded;
    await filling(byId("explanation"), async () => (isPair ? compare(word, other, Boolean(infer) || entry.inferred) : []));
    return byId(isPair ? "explanation" : "word");
  } catch (fault) {
    if (!fault.error) throw fault;
    if (mine !== turn) return;
    say(...offers(word, fault));
    byId("result").hidden = true;
    byId("explanation").replaceChildren();
    // A phrase or a rare word may still have uses, abbreviations and spellings.
    if (fault.unknown) showEntry({ word, forms: [], note: "It has no vector of its own." });
    return byId("search");
  } finally {
    clearTimeout(sign);
  }
}
