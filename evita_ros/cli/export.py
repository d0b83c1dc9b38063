"""The command that writes a campaign's scenarios for other tools."""

from pathlib import Path
from typing import Annotated

import typer

from evita_ros.cli.options import CampaignFolder, JsonFlag, TrustFlag, consent_to


def export(
    context: typer.Context,
    folder: CampaignFolder,
    to: Annotated[Path, typer.Option(metavar="OUT", help="The folder to write to.")],
    file_format: Annotated[
        str,
        typer.Option(
            "--format",
            metavar="NAME",
            help="commonroad, openscenario, carla (for its ScenarioRunner), csv, gif, bag, "
            "record (Apollo's), or yaml to edit by hand.",
        ),
    ] = "commonroad",
    everything: Annotated[
        bool, typer.Option("--all", help="Also the scenarios with no finding.")
    ] = False,
    scenarios: Annotated[
        list[int] | None,
        typer.Option("--scenario", metavar="ID", help="Only this scenario. May be repeated."),
    ] = None,
    by_group: Annotated[
        bool, typer.Option("--groups", help="Only the simplest scenario of each group of findings.")
    ] = False,
    signature: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help="With --scenario, animate its findings of this signature, or kind."
        ),
    ] = None,
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write each scenario with a finding for another tool, as tables or as an animation.

    Example: evita export campaigns/first --format yaml --to exported
    """
    from evita_ros.cli.screen import print_json
    from evita_ros.config.trust import code_in
    from evita_ros.export import formats as exporting
    from evita_ros.results.campaign_store import open_campaign
    from evita_ros.results.exported_code import CODE_FOLDER
    from evita_ros.simulation.apollo.settings import SIZE_SETTINGS, FleetSettings
    from evita_ros.triage.commands import command_line

    consent_to(context, {}, trust=trust)
    with open_campaign(folder) as store:
        files = exporting.export(
            store,
            file_format,
            to,
            scenarios or (),
            everything=everything,
            by_group=by_group,
            signature=signature,
        )
        map_path, settings = to / store.map_path.name, store.settings

    def sets(*keys: str, **more: object) -> list[str]:
        values = settings.model_dump(include=set(keys), exclude_none=True) | more
        return [word for key, value in values.items() for word in ("--set", f"{key}={value}")]

    if as_json:
        print_json([str(path) for path in files])
    elif files and file_format == "bag":
        print(f"Bags written to {to}: {len(files)}. Judge them with")
        print(f"  {command_line('analyze', to)}")
    elif files and file_format == "record":
        print(f"Folders of records written to {to}: {len(files)}. Judge them with")
        print(
            f"  {command_line('analyze', to, '--merge', '--map', map_path, *sets(*SIZE_SETTINGS))}"
        )
    elif files and file_format == "openscenario":
        print(f"Scenarios written to {to}: {len(files)}, with their road as OpenDRIVE.")
        print("To drive a vehicle yourself, set a file's parameter Ego to its name: vehicle_ID.")
    elif files and file_format == "carla":
        print(f"Scenarios written to {to}: {len(files)}, with their road as OpenDRIVE.")
        print("Give one to ScenarioRunner's --openscenario. CARLA then runs the lights itself.")
    elif files and file_format == "csv":
        print(f"Folders of tables written to {to}: {len(files)}.")
        if not scenarios:
            print(f"All their findings are in {to / exporting.FINDINGS_TABLE}.")
    elif files and file_format == "gif":
        print(f"Animations written to {to}: {len(files)}. The first is {files[0]}.")
    elif files:
        print(f"Scenarios written to {to}: {len(files)}. Run one with")
        fleet = sets(
            *FleetSettings.model_fields if settings.has_apollo else (), **settings.commands
        )
        print(f"  {command_line('simulate', files[0], *fleet)}")
        if (to / CODE_FOLDER).is_dir() and any(one.file for one in code_in(settings)):
            print(f"{to / CODE_FOLDER} has copies of your planners' and oracles' source files.")
    else:
        print("Nothing was written: no scenario has a finding. --all exports the others.")
