//! The helper process: confines itself, then serves runs until the grader goes away.

use std::io::{BufReader, BufWriter, Write};
use std::os::fd::AsFd;

use anyhow::{Context, Result, bail};

use super::folder::Folder;
use super::platform::Confinement;
use super::spawn::{self, Spawner};
use super::watch::Watcher;
use super::wire::{self, Channel, Order, Ready, Setup, Tag};
use super::{Ceiling, Ending, Execution, Limit};

/// The first argument that makes the executable a helper.
pub const HELPER_ARGUMENT: &str = "--sandbox-helper";

pub fn serve() -> Result<()> {
    spawn::drop_inherited_state();
    let mut channel = Channel {
        requests: BufReader::with_capacity(64 << 10, std::io::stdin().as_fd().try_clone_to_owned()?.into()),
        replies: BufWriter::with_capacity(64 << 10, std::io::stdout().as_fd().try_clone_to_owned()?.into()),
    };
    if let Err(error) = serve_orders(&mut channel) {
        wire::send(&mut channel.replies, Tag::Failure, format!("{error:#}").as_bytes())?;
    }
    Ok(channel.replies.flush()?)
}

fn serve_orders(channel: &mut Channel) -> Result<()> {
    let mut frame = Vec::new();
    wire::receive(&mut channel.requests, &mut frame)?.context("no set-up came")?;
    let setup: Setup = postcard::from_bytes(&frame)?;
    let (mut confinement, folder) = Confinement::enter(&setup, channel)?;
    let (spawner, mut watcher) = (Spawner::new()?, Watcher::new(setup.cores)?);
    let ready = Ready {
        folder: folder.base().to_owned(),
        fixed_layout: confinement.has_fixed_layout(),
        notices_denials: confinement.notices_denials(),
    };
    wire::send_message(&mut channel.replies, &ready)?;
    channel.replies.flush()?;

    while let Some(tag) = wire::receive(&mut channel.requests, &mut frame)? {
        if tag == Tag::Action {
            continue;
        }
        let order: Order = postcard::from_bytes(&frame)?;
        let execution = run(&order, &mut confinement, &folder, &spawner, &mut watcher, channel)?;
        wire::send_message(&mut channel.replies, &execution)?;
        channel.replies.flush()?;
    }
    Ok(())
}

fn run(
    order: &Order,
    confinement: &mut Confinement,
    folder: &Folder,
    spawner: &Spawner,
    watcher: &mut Watcher,
    channel: &mut Channel,
) -> Result<Execution> {
    confinement.before_run(order)?;
    let stdin = folder.fill(order, &mut channel.requests)?;
    let running = spawner.start(order, confinement, folder, stdin)?;
    let is_traced = running.is_traced;
    let execution = watcher.watch(running, order, folder, spawner, channel);
    let denial = confinement.after_run(order, folder)?;
    let mut execution = Execution { denial, was_traced: is_traced, ..execution? };

    let remains = folder.close(order)?;
    if let Some(limit) = remains.broken_limit {
        // A program that ignores failed writes goes on until some other limit ends it.
        if execution.ending != Ending::OverLimit(Limit::Memory) {
            (execution.ending, execution.disturbed, execution.is_endless) = (Ending::OverLimit(limit), None, false);
        }
    } else {
        folder.ensure_free_space()?;
        folder.collect(&remains, order, &mut channel.replies)?;
    }
    execution.left_files = remains.work_files.iter().take(16).cloned().collect();
    folder.empty(order, &remains)?;

    if let Some(ceiling) = Ceiling::under(&order.limits).into_iter().find(|ceiling| ceiling.may_explain(&execution)) {
        bail!("the program may have failed because {}", ceiling.advice());
    }
    Ok(execution)
}
