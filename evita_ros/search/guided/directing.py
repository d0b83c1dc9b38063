"""Whole scenarios: a new one, or the child of a lead."""

from dataclasses import replace

import numpy as np

from evita_ros.core.signals import LightTiming
from evita_ros.search.breeding import Breeder
from evita_ros.search.contract import AVs, Genome
from evita_ros.search.guided.cast import Cast
from evita_ros.search.guided.crossings import timed_pedestrians
from evita_ros.search.guided.focus import CROWDS, DUELS
from evita_ros.search.guided.leads import Lead
from evita_ros.search.guided.nudging import Nudger
from evita_ros.search.guided.prospects import Prospects
from evita_ros.search.guided.rehearsal import Rehearsal
from evita_ros.search.guided.staging import Stage
from evita_ros.search.guided.trimming import trimmed

_OPENING = 3  # crowds, after which every second scenario has duels
_SURVEY = 20  # scenarios with as many vehicles as may be, unless a collision comes sooner
_SIZE = 0.2  # of the way from min_vehicles to max_vehicles, after that
_CROWDED = 0.1  # share of the new scenarios that are crowds, after that
_WHOLE = 0.03  # share of the new scenarios whose drives are not trimmed
_JOINED = 0.15  # share of the children that get one more vehicle


class Director:
    """It first surveys with full scenarios, and then stages small ones, which cost less."""

    def __init__(self, breeder: Breeder, rehearsal: Rehearsal, prospects: Prospects) -> None:
        self._breeder, self._rehearsal, self._prospects = breeder, rehearsal, prospects
        self._cast = Cast(breeder.placer, rehearsal)
        self._nudger = Nudger(self._cast, prospects)
        self.has_seen_a_crash, self._made = False, 0

    def new(self, rng: np.random.Generator) -> Genome:
        breeder = self._breeder
        if breeder.origins:
            return breeder.new(rng)
        lights, (least, most) = breeder.lights.new(rng), self._sizes(rng)
        soloists = 0 if self._made or most < 3 else (most + 2) // 4
        stage = self._stage((), lights, rng)
        stage.fill(least - soloists, most - soloists)
        needed = [0] * len(stage.avs)
        for _ in range(soloists):
            stage.add_soloist()
        genome, walks = Genome(avs=stage.avs, lights=lights), []
        for walk, i, step in timed_pedestrians(breeder, self._rehearsal.of(genome), rng):
            walks.append(walk)
            needed[i : i + 1] = [max(old, step) for old in needed[i : i + 1]]
        genome = replace(genome, pedestrians=tuple(walks))
        if rng.random() >= _WHOLE:
            genome = self._trimmed(genome, needed, rng)
        self._made += 1
        return breeder.traffic.new(genome, rng)

    def child(self, lead: Lead, rng: np.random.Generator) -> Genome:
        breeder, rehearsal, settings = self._breeder, self._rehearsal, self._breeder.settings
        genome = replace(lead.genome, avs=self._nudger.child(lead, rng), max_steps=None)
        self._prospects.trying(met for _, _, met in rehearsal.meetings(rehearsal.of(genome)))
        avs, needed = genome.avs, [lead.step] * len(genome.avs)
        least = settings.max_vehicles if self._is_surveying else settings.min_vehicles
        most = max(min(len(avs) + (rng.random() < _JOINED), settings.max_vehicles), least)
        if len(avs) < most:
            stage = self._stage(avs, genome.lights, rng)
            stage.fill(least, most)
            avs = stage.avs
        pedestrians = breeder.pedestrians.mutated(genome.pedestrians, avs, rng)
        genome = replace(genome, avs=avs, pedestrians=pedestrians)
        genome = self._trimmed(genome, needed + [0] * (len(avs) - len(needed)), rng)
        self._made += 1
        return breeder.traffic.mutated(genome, rng)

    @property
    def _is_surveying(self) -> bool:
        return self._made < _SURVEY and not self.has_seen_a_crash

    def _stage(self, avs: AVs, lights: LightTiming, rng: np.random.Generator) -> Stage:
        if self._is_surveying:
            is_crowd = self._made < _OPENING or not self._made % 2
        else:
            is_crowd = rng.random() < (_CROWDED if self.has_seen_a_crash else 1 / 2)
        return Stage(self._cast, self._prospects, CROWDS if is_crowd else DUELS, avs, lights, rng)

    def _sizes(self, rng: np.random.Generator) -> tuple[int, int]:
        least, most = self._breeder.settings.min_vehicles, self._breeder.settings.max_vehicles
        if self._is_surveying:
            return most, most
        share = _SIZE if self.has_seen_a_crash else 2 * _SIZE
        return least, least + int((most - least) * share + rng.random())

    def _trimmed(self, genome: Genome, needed: list[int], rng: np.random.Generator) -> Genome:
        """Traffic may be met anywhere, so a vehicle among it needs its whole way."""
        if self._breeder.traffic.most or genome.given or not needed:
            return genome
        genome = trimmed(genome, needed, self._cast, self._prospects)
        pedestrians = self._breeder.pedestrians.in_the_way(genome.pedestrians, genome.avs, rng)
        return replace(genome, pedestrians=pedestrians)
