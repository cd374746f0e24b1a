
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

async function sketch(word, choice, waiting) {
  const { collocates } = await ask("collocates", { word, top: SHOWN_COLLOCATES, ...choice }, { waiting });
  const groups = [...Map.groupBy(collocates, (one) => one.relation)].map(([relation, members]) => {
    const counted = (one) => usesLink(one.form, { uses: word, other: one.word, relation, ...choice });
    const links = members.map((one) => Object.assign(counted(one), ofText(), { title: `${plural(one.count, "time")}: ${one.example}` }));
    return element("li", {}, element("b", ofText(), frame(word, relation)), " ", ...listOf(links));
  });
  return groups.length ? groups : [note("It has too few uses to show any.", "li")];
}

// `choice` has the sense that the address asks for, if any, and the recipe that found it.
function showText(word, choice, { hasUses, hasSenses }) {
  filling(byId("variants"), async (waiting) => {
    const { variants } = await ask("variants", { word }, { waiting });
    setTimeout(() => shownWord === word && showDecisions(word).catch(() => {}));
    return variants.length ? variants.map((item) => listed({ word }, item)) : [note("None.", "li")];
  });
  byId("from-its-uses").hidden = !hasUses;
  if (!model.has_text || !hasUses) return;
  byId("all-uses").href = address({ uses: word, ...choice });
  filling(byId("examples"), async (waiting) => (await ask("uses", { word, good: 1, top: 4, ...choice }, { waiting })).uses.map(quotedUse));
  filling(byId("collocates"), (waiting) => sketch(word, choice, waiting));
  filling(byId("frequency"), (waiting) => frequencyChart(word, choice, waiting));
  byId("sensing").hidden = !hasSenses;
  if (hasSenses) showSenses(word, choice);
}

function showEntry(entry, choice = {}, hasUses = true) {
  const fill = (id, items, ifEmpty) => byId(id).replaceChildren(...(items.length ? items.map((item) => listed(entry, item)) : [note(ifEmpty, "li")]));
  shownWord = entry.word;
  Object.assign(byId("word"), ofText(), { textContent: entry.word, dir: "ltr" });
  const forms = entry.forms.filter(([, count]) => count).slice(0, 12).map(([form, count]) => `${form} (${whole(count)})`);
  const counted = entry.count && `${plural(entry.count, "use")}${forms.length ? `, with the forms ${forms.join(", ")}` : ""}.${entry.weak ? " That is too few to trust these lists." : ""}`;
  byId("forms").textContent = [entry.note, counted].filter(Boolean).join(" ");
  const apart = (entry.see_also ?? []).map((word) => link(word));
  const alone = entry.form && model.has_text && !embedded && ["Only the form ", link(`"${entry.form}"`), ". "];
  byId("see-also").replaceChildren(...(alone || []), ...(apart.length ? ["See also ", ...listOf(apart), "."] : []));
  byId("one-sense").hidden = true;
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
  showText(entry.word, choice, { hasUses, hasSenses: Boolean(entry.count) || /^"[^ ]+"$/.test(entry.word) });
}

function explanation(found) {
  const line = (text) => element("p", {}, text);
  const before = found.similarity_without_beta;
  const isParted = !found.alike && found.beta && !found.inferred.length && before !== null && before - found.similarity > 0.1;
  const isContrast = (one) => ["antonym", "contrast"].includes(one.role);
  const patterns = [...found.patterns, ...found.other_patterns].toSorted((a, b) => isContrast(b) - isContrast(a));
  const quoted = new Map(patterns.flatMap((one) => one.examples.map((text, at) => [text, [one, at]])).reverse());
  return [
    element("h3", {}, `${found.words.join(" and ")}: similarity ${figure(found.similarity)}`),
    ...found.notes.map((text) => element("p", { className: "weak" }, text)),
    found.alike && line("They are alike: each of them could often stand for the other, or beside it."),
    isParted && line(`They stand in the same places, but are taken for opposites or for members of a set. That brought the score down from ${figure(before)}.`),
    found.verdict && line(`The judge reads them as: ${found.verdict.reading}.`),
    element("p", {}, "Near to both: ", ...listOf(found.shared_neighbours.map((item) => link(item.word)))),
    element("p", {}, `They stand side by side in a pattern ${plural(found.count, "time")}. `, model.has_text && usesLink("All sentences with both", { uses: found.words[0], other: found.words[1] })),
    found.note && line(found.note),
    ...[...quoted.values()].reverse().map(([one, at]) => quotation({ pieces: one.pieces[at], pattern: `${one.pattern} (${one.role}, ${one.count}×)`, source: `${one.sources[at].file}:${one.sources[at].line}` })),
  ];
}

function offers(word, fault) {
  const close = (fault.suggestions ?? []).map((other) => link(other));
  const canGuess = fault.unknown && !fault.error.includes("inferred");
  const guess = usesLink("Guess a vector for it", { word, infer: 1 });
  return [...(close.length ? ["Did you mean", ...close, "? "] : []), canGuess ? `There is no vector for “${word}”.` : fault.error, ...(canGuess ? [guess] : [])];
}

// Either word may be a guess, which the explanation then marks.
async function compare(word, other) {
  try {
    return explanation(await ask("explain", { first: word, second: other, marked: 1, infer: 1 }));
  } catch (fault) {
    return [note(fault.error)];
  }
}

// A phrase, a query or a rare word has no vector, but may have uses, abbreviations and spellings.
const occurs = async (word) => (await ask("occurs", { word }).catch(() => ({}))).occurs;

// Returns what should take the focus.
async function showWord(word, { infer, other, sense, recipe } = {}) {
  const [mine, choice] = [++turn, { sense, recipe }];
  const sign = setTimeout(() => mine === turn && say(element("span", { className: "waiting" }, `Looking up “${word}” …`)), 150);
  try {
    const entry = embedded ? heldEntry(word) : await ask("word", { word, sure: 1, infer: Boolean(infer), ...choice });
    const hasUses = Boolean(entry.count) || (!embedded && (await occurs(word)));
    if (mine !== turn) return;
    const isForm = entry.forms.some(([form, count]) => count && form === word.toLowerCase());
    showEntry({ ...entry, form: isForm && word.toLowerCase() }, choice, hasUses);
    say(entry.word === word ? "" : `Showing “${entry.word}”.`);
    document.title = `${entry.word} · ${model.name} · spembed`;
    clearTimeout(sign);
    const isPair = Boolean(other) && !embedded;
    await filling(byId("explanation"), async () => (isPair ? compare(word, other) : []));
    return byId(isPair ? "explanation" : "word");
  } catch (fault) {
    if (!fault.error) throw fault;
    const hasUses = fault.unknown && (await occurs(word));
    if (mine !== turn) return;
    const isQuery = hasUses && /["*/]/.test(word);
    say(...(isQuery ? [] : offers(word, fault)));
    byId("result").hidden = true;
    byId("explanation").replaceChildren();
    if (hasUses) showEntry({ word, forms: [] }, choice);
    return byId(isQuery ? "word" : "search");
  } finally {
    clearTimeout(sign);
  }
}
