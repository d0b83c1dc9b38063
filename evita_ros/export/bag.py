"""A finished scenario as the bag that recording it would have given, on the simulated clock."""

import hashlib
import io

from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.outcome import Outcome
from evita_ros.core.trace import Trace
from evita_ros.logs.bags.messages import channel_for
from evita_ros.logs.bags.parts import METADATA_FILE
from evita_ros.logs.bags.writer import BagWriter, mcap_name
from evita_ros.topics import encoding, table
from evita_ros.topics.facts import MapData
from evita_ros.topics.message_builder import MessageBuilder, Post
from evita_ros.topics.typestore import new_message, typestore


def bag_files(
    number: int,
    map_file: MapData,
    settings: AnalysisSettings,
    trace: Trace,
    outcome: Outcome,
) -> dict[str, bytes]:
    """Contents by path. The same scenario always gives the same bytes."""
    run = hashlib.sha256(ascii((number, outcome.checksums)).encode()).hexdigest()[:32]
    message_builder = MessageBuilder(new_message, shows_lights=True, run=run)
    posts = message_builder.open(map_file)
    for told in message_builder.tell(number, settings, trace):
        posts += told
    info, verdicts = message_builder.info, []
    for interaction in outcome.interactions:
        message = encoding.interaction_message(new_message, info, interaction)
        verdicts.append(Post(table.INTERACTIONS, None, info.stamp(interaction.step), message))
    for finding in outcome.findings:
        message = encoding.finding_message(new_message, info, finding)
        verdicts.append(Post(table.FINDINGS, None, info.stamp(finding.step), message))

    stream, name = io.BytesIO(), mcap_name(str(number))
    bag = BagWriter(stream, name)
    for post in sorted(posts + verdicts, key=lambda post: post.stamp):
        if post.name not in bag:
            channel = channel_for(post.name, post.topic.type)
            bag.add_channel(channel, is_latched=post.topic.is_latched)
        data = bytes(typestore().serialize_cdr(post.message, post.topic.type))
        bag.write(post.name, data, post.stamp)
    bag.finish()
    return {f"{number}/{name}": stream.getvalue(), f"{number}/{METADATA_FILE}": bag.metadata_file()}
