const gallery = document.getElementById("gallery");
const controls = document.getElementById("controls");
const cards = [...gallery.querySelectorAll("article")];

// The flicker lays a copy of the before picture over the other two. Copying it here keeps the file small.
for (const card of cards) {
  const [before, ...others] = card.querySelectorAll("figure");
  for (const figure of others) {
    const twin = before.firstElementChild.cloneNode(true);
    twin.classList.add("twin");
    figure.append(twin);
  }
}

function update() {
  const filters = [...controls.querySelectorAll("select")].filter((select) => select.value);
  for (const card of cards) {
    card.hidden = filters.some((select) => card.dataset[select.name] !== select.value);
  }
  for (const box of controls.querySelectorAll("input")) {
    gallery.classList.toggle(box.name, box.checked);
  }
  const shown = cards.filter((card) => !card.hidden).length;
  document.getElementById("shown").textContent = shown ? `${shown} shown` : "No sample here fits these filters";
}

controls.addEventListener("change", update);
update();
