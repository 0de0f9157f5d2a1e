"use strict";
// Text from the notes and from agents is only ever compared here, never turned into markup.
const all = (query, root = document) => [...root.querySelectorAll(query)];

// Each card with the link that last opened it. A transcript opens on top of its finding.
const openers = new Map();

function neighbours(link) {
  const table = link?.closest("table");
  if (!table) return [];
  const misses = table.closest("section").querySelector(".misses :checked");
  const links = all("td a", table).filter((it) => !misses || it == link || it.closest(".miss"));
  const index = links.indexOf(link);
  return [links[index - 1], links[index + 1]];
}

function openCard(link) {
  const card = document.getElementById(link.hash.slice(1));
  const around = neighbours(link);
  all("header button", card).forEach((button, side) => {
    button.hidden = around.length == 0;
    button.disabled = !around[side];
  });
  card.querySelector("header a").textContent = link.closest("dialog") ? "Back" : "Close";
  openers.set(card, link);
  // A dialog gives the focus back to what had it.
  link.focus();
  card.showModal();
  card.scrollTop = 0;
  return card;
}

function step(card, side) {
  const link = neighbours(openers.get(card))[side];
  if (!link) return;
  card.close();
  all("header button", openCard(link))[side].focus();
}

addEventListener("click", (event) => {
  const control = event.target.closest("a[href^='#card'], dialog header :is(a, button)");
  const card = control?.closest("header")?.closest("dialog");
  if (!control || (card && !card.open)) return;
  event.preventDefault();
  if (!card) openCard(control);
  else if (control.matches("a")) card.close();
  else step(card, all("header button", card).indexOf(control));
});

addEventListener("keydown", (event) => {
  const card = event.target.closest("dialog[open]");
  if (!card || event.altKey || event.ctrlKey || event.metaKey) return;
  const side = ["ArrowLeft", "ArrowRight"].indexOf(event.key);
  if (side >= 0 && !event.shiftKey) step(card, side);
  if (event.key != "Tab") return;
  const stops = all("a, button:not([hidden], :disabled)", card);
  if (event.shiftKey) stops.reverse();
  stops[(stops.indexOf(event.target) + 1) % stops.length].focus();
  event.preventDefault();
});

// An audit's filters. They say how many faults they hide, on paper too.
for (const filters of all(".filters")) {
  const apply = () => {
    const wanted = all("select", filters).map((it) => it.value).filter(Boolean);
    const faults = all(".fault");
    for (const fault of faults) {
      const tags = fault.dataset.tags.split(" ");
      fault.hidden = !wanted.every((tag) => tags.includes(tag));
    }
    const shown = faults.filter((it) => !it.hidden).length;
    filters.querySelector("output").value = `Showing ${shown} of ${faults.length}`;
  };
  filters.hidden = false;
  filters.addEventListener("change", apply);
  addEventListener("pageshow", apply);
}
