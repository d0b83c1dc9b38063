// A ticket has one or two runs, and each gets its player at once.

for (const slot of document.querySelectorAll(".player-slot")) {
  const player = new Player(slot);
  addEventListener("themechange", () => player.draw());
}
