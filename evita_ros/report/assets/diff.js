// The two players of a scenario keep one time. They exist only while it is open.

class PairedPlayer extends Player {
  draw() {
    super.draw();
    const twin = this.twin;
    if (twin && twin.time !== this.time) {
      twin.pause();
      twin.time = this.time;
      twin.draw();
    }
  }
}

const pairedPlayers = new Map();

function showPair(fold) {
  if (fold.open === pairedPlayers.has(fold)) return;
  if (!fold.open) {
    for (const player of pairedPlayers.get(fold)) player.remove();
    return pairedPlayers.delete(fold);
  }
  const players = [...fold.querySelectorAll(".player-slot")].map((slot) => new PairedPlayer(slot));
  players.forEach((player, index) => {
    player.part("[data-failure]").textContent = "To the mark";
    player.twin = players[1 - index];
  });
  players[0]?.seek(players[0].clip.opening);
  pairedPlayers.set(fold, players);
}

function followAddress() {
  const fold = document.getElementById(location.hash.slice(1));
  if (!fold?.matches(".pair")) return;
  fold.open = true;
  showPair(fold);
  fold.scrollIntoView();
}

const pairFolds = document.querySelectorAll(".pair");
for (const fold of pairFolds) {
  fold.addEventListener("toggle", () => showPair(fold));
  showPair(fold);
}
addEventListener("hashchange", followAddress);
addEventListener("beforeprint", () => pairFolds.forEach(showPair));
addEventListener("themechange", () => [...pairedPlayers.values()].flat().forEach((player) => player.draw()));
followAddress();
