// Comforts only: every page works without them.

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    document.querySelector("[type=search]").select();
  }
});

for (const block of navigator.clipboard ? document.querySelectorAll(".code") : []) {
  const button = block.appendChild(document.createElement("button"));
  button.textContent = "Copy";
  button.onblur = () => (button.textContent = "Copy");
  button.onclick = async () => {
    await navigator.clipboard.writeText(block.querySelector("pre").textContent);
    button.textContent = "Copied";
  };
}

// The checks may take a while, so the page does not wait for them.
for (const waiting of document.querySelectorAll("[data-source]")) {
  fetch(waiting.dataset.source)
    .then((answer) => (answer.ok ? answer.text() : Promise.reject()))
    .then((html) => (waiting.outerHTML = html))
    .catch(() => (waiting.querySelector("h2").textContent = "The console does not answer"));
}
