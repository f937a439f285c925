"""SpeechBrain's ECAPA-TDNN as a speaker embedder."""

from pydantic import Field

from anonkit import Options, Samples
from anonkit.evaluation import Array
from anonkit.utils.hub import find_folder
from anonkit_models.embedders.base import AveragingEmbedder
from anonkit_models.runtime import batch_of_one, loading, single_thread
from anonkit_models.sources import REVISIONS, SPEECHBRAIN_ECAPA
from anonkit_models.speechbrain_models import require_speechbrain

CHECKPOINT = "embedding_model.ckpt"


class EcapaOptions(Options):
    source: str = Field(SPEECHBRAIN_ECAPA, description=f"A hub id or folder with {CHECKPOINT}.")


class EcapaEmbedder(AveragingEmbedder[EcapaOptions]):
    """SpeechBrain's ECAPA-TDNN, trained on VoxCeleb."""

    name = "ecapa"
    options_class = EcapaOptions

    def __init__(self, options: EcapaOptions, device: str = "cpu") -> None:
        super().__init__(options, device)
        require_speechbrain()
        from anonkit_models.speechbrain_models.checkpoints import load_frozen, read_tensors
        from anonkit_models.speechbrain_models.ecapa import Ecapa

        files = find_folder(options.source, [CHECKPOINT], REVISIONS)
        self.label, self.version = files.name, files.version
        with loading(options.source, "SpeechBrain's ECAPA-TDNN"):
            tensors = read_tensors(files.path / CHECKPOINT)
            self._ecapa = Ecapa(len(tensors["blocks.0.conv.conv.weight"]))
            load_frozen(self._ecapa.network, tensors, device)
        self._ecapa.to(device)

    @single_thread()
    def extract(self, samples: Samples) -> Array:
        return self._ecapa.forward(batch_of_one(samples, self.device))[0].cpu().numpy()


class SpeechBrainEmbedder(EcapaEmbedder):
    """An ECAPA-TDNN that you trained with SpeechBrain, named as speechbrain:FOLDER."""

    name = "speechbrain"
