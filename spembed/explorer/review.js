
// The review: one undecided entry at a time, those that matter most first.

const queue = { items: [], left: 0, decided: 0, skipped: 0, done: [], isBusy: false };
const NEXT_SHOWN = 5;
const KEYS = { a: "accept", r: "reject", s: "skip", u: "undo" };

const isTerm = (item) => item.kind === "term";
const pairName = (item) => (isTerm(item) ? item.word : `${item.word} ↔ ${item.entry}`);

function markedSentence(sentence, word) {
  const at = sentence.toLowerCase().indexOf(word.toLowerCase());
  const pieces = at < 0 ? [sentence] : [sentence.slice(0, at), sentence.slice(at, at + word.length), sentence.slice(at + word.length)];
  return sentence && quotation({ pieces });
}

function card(item) {
  const counts = [item.word_count, item.entry_count].filter(Boolean).map((count) => whole(Number(count))).join(" and ");
  const accepted = isTerm(item) ? "it goes into the list of terms, and gets a vector in a build from that" : `a search for either finds both “${item.word}” and “${item.entry}”`;
  return [
    element("h3", { className: "pair" }, link(item.word), !isTerm(item) && " ↔ ", !isTerm(item) && link(item.entry)),
    element("p", {}, facts(item.kind, item.judge && `the judge reads them as: ${item.judge}`, counts && `${counts} uses`)),
    markedSentence(item.word_sentence ?? "", item.word),
    markedSentence(item.evidence ?? "", item.entry),
    note(`If you accept, ${accepted}. If you reject, it is left out of the file. Undecided, it is ${item.if_undecided}.`),
  ];
}

function drawQueue() {
  const [item, ...next] = queue.items;
  const skipped = queue.skipped ? `, ${whole(queue.skipped)} of them skipped` : "";
  byId("left").textContent = `${whole(queue.left)} left${skipped}; ${whole(queue.decided)} decided.`;
  byId("next").replaceChildren(...next.slice(0, NEXT_SHOWN).map((one) => element("li", ofText(), pairName(one))));
  for (const id of ["accept", "reject", "skip"]) byId(id).ariaDisabled = !item;
  byId("undo").ariaDisabled = !queue.done.length;
  return item ? card(item) : [element("h3", { className: "pair" }, "Nothing is left here."), note("Download the file below, or change the filters.")];
}

function loadQueue() {
  queue.items = [];
  return filling(byId("card"), async (waiting) => {
    const asked = { kind: byId("kind").value, fate: byId("fate").value, holding: byId("holding").value, skip: queue.skipped };
    const found = await ask("queue", asked, { waiting });
    waiting("Asking");
    Object.assign(queue, found);
    return drawQueue();
  });
}

function restartQueue() {
  Object.assign(queue, { skipped: 0, done: [] });
  byId("format").value = byId("kind").value === "term" ? "terms" : byId("format").value.replace("terms", "solr");
  return loadQueue();
}

async function act(action) {
  const [item, before] = action === "undo" ? (queue.done.at(-1) ?? []) : [queue.items[0]];
  if (!item) return;
  const [step, isSkip] = [action === "undo" ? -1 : 1, (before ?? action) === "skip"];
  const body = { word: item.word, entry: item.entry, kind: item.kind, decision: before ? "" : action };
  byId("outcome").textContent = "Saving …";
  try {
    if (!isSkip) await ask("review", {}, { body });
  } catch (fault) {
    byId("outcome").textContent = `${fault.error} Nothing was saved.`;
    return;
  }
  if (before) queue.items.unshift(queue.done.pop()[0]);
  else queue.done.push([queue.items.shift(), action]);
  if (isSkip) queue.skipped += step;
  else Object.assign(queue, { left: queue.left - step, decided: queue.decided + step });
  byId("outcome").textContent = `${{ accept: "Accepted", reject: "Rejected", skip: "Skipped", undo: "Took back" }[action]} ${pairName(item)}.`;
  if (queue.items.length) byId("card").replaceChildren(...drawQueue().filter(Boolean));
  else await loadQueue();
}

// A key that is pressed while the last is being saved would decide an entry that no one has seen.
async function actOnce(action) {
  if (queue.isBusy) return;
  queue.isBusy = true;
  await act(action).finally(() => (queue.isBusy = false));
}

async function download() {
  const format = byId("format").value;
  await filling(byId("downloading"), async (waiting) => {
    await ask("queue", { kind: format === "terms" ? "term" : "" }, { waiting });
    element("a", { href: `/api/download?${new URLSearchParams({ format, token })}`, download: "" }).click();
    return [];
  });
}

function listenToReview() {
  for (const action of Object.values(KEYS)) byId(action).onclick = () => actOnce(action);
  byId("filters").onchange = restartQueue;
  byId("filters").onsubmit = (event) => (event.preventDefault(), byId("review-title").focus());
  byId("download").onclick = download;
  addEventListener("keydown", (event) => {
    const isTyping = ["INPUT", "SELECT"].includes(event.target.tagName) || event.ctrlKey || event.metaKey || event.altKey;
    const action = KEYS[event.key.toLowerCase()];
    if (action && !isTyping && !event.repeat && !byId("review-view").hidden) actOnce(action);
  });
}

async function showReview() {
  document.title = "Review · spembed";
  byId("review-file").textContent = model.review;
  byId("review-title").focus();
  await restartQueue();
}
