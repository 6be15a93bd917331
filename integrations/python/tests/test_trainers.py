"""Real trainers, through accumulation, Ctrl-C and a resume."""

import lightning
import polars as pl
import pytest
import torch
import transformers
from torch import nn

import statwire

pytestmark = pytest.mark.filterwarnings("ignore", "error::statwire.StatwireWarning")


def series(table, tag):
    rows = table(tag=tag).select("iteration", "value").rows()
    assert len(rows) == len(dict(rows))
    return dict(rows)


class Interrupt(transformers.TrainerCallback):
    def on_substep_end(self, args, state, control, **_):
        if state.global_step == 13:
            raise KeyboardInterrupt


def trainer_of(log, *callbacks):
    torch.manual_seed(0)
    config = transformers.GPT2Config(n_layer=1, n_embd=16, n_head=2, vocab_size=32, n_positions=8)
    config.update({"api_key": "secret", "source": "https://me:secret@example.org"})
    data = [{"input_ids": row, "labels": row} for row in torch.randint(32, (64, 8))]
    arguments = transformers.TrainingArguments(
        log.parent, max_steps=20, per_device_train_batch_size=2, gradient_accumulation_steps=2, max_grad_norm=0.01,
        logging_steps=1, save_steps=8, eval_strategy="steps", eval_steps=4, use_cpu=True,
        report_to=[], hub_token="secret",
    )  # fmt: skip
    callback = statwire.transformers.StatwireCallback(log, summaries_every=5)
    model = transformers.GPT2LMHeadModel(config)
    return transformers.Trainer(
        model, arguments, train_dataset=data, eval_dataset=data[:4], callbacks=[callback, *callbacks]
    )


def test_the_hugging_face_trainer(log, table):
    with pytest.raises(KeyboardInterrupt):
        trainer_of(log, Interrupt()).train()
    assert (table("runs")["status"].to_list(), list(series(table, "score"))) == (["unfinished"], list(range(1, 14)))
    statwire.Recorder(log, session_id="other").close()

    trainer = trainer_of(log)
    trainer.train(resume_from_checkpoint=True)
    history = trainer.state.log_history.copy()

    def logged(key):
        return {entry["step"]: entry[key] for entry in history if key in entry}

    assert series(table, "score") == logged("loss") and len(logged("loss")) == 20
    assert series(table, "eval_loss") == logged("eval_loss")
    due = {step: logged("grad_norm")[step] for step in (5, 10, 15, 20)}
    assert series(table, "gradients/l2_norm") == pytest.approx(due, rel=1e-5)

    trainer.evaluate(metric_key_prefix="test")
    runs = table("runs").filter(pl.col("session_id") != "other")
    assert (runs["session_id"].n_unique(), runs["status"].to_list()) == (1, ["unfinished", "finished"])
    assert (list(series(table, "test_loss")), len(series(table, "score"))) == ([20], 20)
    assert (runs["settings"][1]["max_steps"], runs["settings"][1]["model/n_embd"]) == ("20", "16")
    assert b"secret" not in log.read_bytes()


def test_a_trainer_that_logs_only_its_closing_loss_has_that_as_its_score(tmp_path):
    trainer = trainer_of(log := tmp_path / "new" / "run.statwire")
    trainer.args.logging_steps, trainer.args.max_steps = 500, 3
    loss = trainer.train().training_loss
    assert pl.DataFrame(statwire.read(log, tag="score"))["value"].to_list() == [loss]


class Regression(lightning.LightningModule):
    def __init__(self, lr=0.1):
        super().__init__()
        self.save_hyperparameters()
        self.net, self.stop_at, self.norms, self.losses = (
            nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 1)),
            None,
            {},
            {},
        )

    def training_step(self, batch, _):
        if self.global_step == self.stop_at:
            raise KeyboardInterrupt
        loss = (self.net(batch) - 3).square().mean()
        self.log("train_loss", loss, on_step=True, on_epoch=True)
        self.losses[self.global_step] = loss.item()
        return loss

    def on_train_start(self):
        self.logger.log_metrics({"before": 1.0}, self.global_step)

    def validation_step(self, batch, _):
        self.log("val_loss", self.net(batch).square().mean())

    def on_before_optimizer_step(self, _):
        self.norms[self.global_step] = nn.utils.get_total_norm([it.grad for it in self.parameters()]).item()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=self.hparams.lr, momentum=0.9, nesterov=True, foreach=True)


def fit(log, module, checkpoint=None):
    logger, data = (
        statwire.lightning.StatwireLogger(log, summaries_every=5),
        torch.utils.data.DataLoader(torch.randn(32, 4), 2),
    )
    logger.watch(module)
    saver = lightning.pytorch.callbacks.ModelCheckpoint(log.parent, "saved")
    trainer = lightning.Trainer(
        logger=logger, callbacks=[saver], max_epochs=3, accumulate_grad_batches=2, gradient_clip_val=0.01,
        log_every_n_steps=1, accelerator="cpu", enable_progress_bar=False,
    )  # fmt: skip
    trainer.fit(module, data, data, ckpt_path=checkpoint)
    return trainer, data


def test_lightning(log, table, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    first, second = Regression(), Regression()
    first.stop_at = 13
    with pytest.raises(SystemExit):
        fit(log, first)
    assert (table("runs")["status"].to_list(), series(table, "score")) == (["unfinished"], first.losses)

    trainer, data = fit(log, second, log.with_name("saved.ckpt"))
    assert series(table, "score") == first.losses | second.losses and min(second.losses) == 8
    due = {step: it for step, it in (first.norms | second.norms).items() if step % 5 == 0}
    assert series(table, "gradients/l2_norm") == pytest.approx(due, rel=1e-5)
    assert list(series(table, "before")) == [0, 8]
    assert list(series(table, "val_loss")) == [7, 15, 23]
    assert table("tensors", name="net.0")["count"].to_list() == [32] * 5

    trainer.validate(second, data)
    runs = table("runs")
    assert (runs["session_id"].n_unique(), runs["status"].to_list()) == (1, ["unfinished", "finished"])
    assert (runs["settings"][1], len(table(tag="val_loss"))) == ({"lr": "0.1", "log_dir": trainer.log_dir}, 4)


def test_a_named_run_finds_its_last_checkpoint_in_its_own_folder(log, table):
    for epochs in (1, 2):
        trainer = lightning.Trainer(
            logger=statwire.lightning.StatwireLogger(log, session_id="../job"), max_epochs=epochs, accelerator="cpu",
            callbacks=[lightning.pytorch.callbacks.ModelCheckpoint(save_last=True)], enable_progress_bar=False,
        )  # fmt: skip
        trainer.fit(Regression(), torch.utils.data.DataLoader(torch.randn(4, 4)), ckpt_path="last")
    assert trainer.log_dir == str(log.with_name("run-%2E%2E%2Fjob")) and trainer.ckpt_path.startswith(trainer.log_dir)
    assert table("runs")["steps"].sum() == 8


def test_fabric(log, table):
    fabric = lightning.Fabric(accelerator="cpu", loggers=(logger := statwire.lightning.StatwireLogger(log)))
    net = nn.Linear(4, 1)
    model, optimizer = fabric.setup(net, torch.optim.SGD(net.parameters(), 0.1))
    logger.watch(net, optimizer)
    for step in range(11):
        fabric.backward(loss := model(torch.ones(4)).square().sum())
        optimizer.step()
        fabric.log("loss", loss, step=step)
    logger.finalize("success")
    assert table("runs").select("session_id", "status", "steps").rows() == [(logger.version, "finished", 11)]
    assert list(series(table, "gradients/l2_norm")) == [0, 10]
