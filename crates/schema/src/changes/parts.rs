//! Changes to what follows a fixed block: groups and variable-length data.

use super::{At, Breaks, ChangeKind, Checker, Pairs, Since};
use crate::model::{Body, Data, Docs, Group};

struct Part<'s> {
    name: &'s str,
    docs: &'s Docs,
    id: u32,
    since: u32,
    content: Content<'s>,
}

#[derive(Clone, Copy)]
enum Content<'s> {
    Group(&'s Group),
    Data(&'s Data),
}

/// In the order of their bytes.
fn parts(body: &Body) -> Vec<Part<'_>> {
    let groups = body.groups.iter().map(|it| (&it.name, &it.docs, it.id, it.since, Content::Group(it)));
    let data = body.data.iter().map(|it| (&it.name, &it.docs, it.id, it.since, Content::Data(it)));
    groups
        .chain(data)
        .map(|(name, docs, id, since, content)| Part { name, docs, id, since, content })
        .collect()
}

impl<'s> Checker<'s> {
    pub(super) fn bodies(&mut self, at: At<'_>, old: &'s Body, new: &'s Body, since: Since) {
        if old.block_len != new.block_len && old.fields_len() == new.fields_len() {
            let text = format_args!("has a block of {} bytes, and had {}", new.block_len, old.block_len);
            self.note(at, ChangeKind::Layout, Breaks::Neither, text);
        }
        self.fields(&new.element, &old.fields, &new.fields, since);

        let (is_in_group, parent) = (!at.parent.is_empty(), new.element.as_str());
        let (old, new) = (parts(old), parts(new));
        let pairs = Pairs::of(&old, &new, |it| it.name, |it| it.id.into());
        let at = |part: &Part<'s>| At { parent, name: part.name, docs: part.docs };
        // Readers stop after the last part that they know, so only the end of a message can differ.
        let kept = pairs.partners.iter().flatten().count();
        let is_only_the_end_gone = !is_in_group && pairs.partners.iter().flatten().all(|&index| index < kept);
        for old in pairs.removed() {
            let breaks = if is_only_the_end_gone { Breaks::Old } else { Breaks::Both };
            self.note(at(old), ChangeKind::Removed, breaks, "is removed");
        }
        let (mut seen, mut latest) = (0, 0);
        for ((old, new), index) in pairs.iter().zip(&pairs.partners) {
            let (Some(old), &Some(index)) = (old, index) else {
                self.added_part(at(new), since.1.max(new.since), is_in_group, seen == kept);
                continue;
            };
            if index < latest {
                self.note(at(new), ChangeKind::Moved, Breaks::Both, "now follows a part that it came before");
            }
            seen += 1;
            latest = latest.max(index);
            self.identity(at(new), old.name, (Some(old.id), Some(new.id)), Breaks::Neither);
            let own = since.or_later(old.since, new.since);
            if own != since {
                self.versions(at(new), own);
            }
            self.contents(at(new), old.content, new.content, own);
        }
    }

    fn added_part(&mut self, at: At<'_>, since: u32, is_in_group: bool, is_last: bool) {
        let is_marked = self.is_marked_as_new(at, since);
        if is_in_group {
            let text = "is added inside a group, so old readers lose their place after the first entry";
            self.note(at, ChangeKind::AddedInGroup, Breaks::Old, text);
        } else if !is_last {
            self.note(
                at,
                ChangeKind::Added,
                Breaks::Old,
                "is added before an older part, and has to come last",
            );
        } else if is_marked {
            self.note(at, ChangeKind::Added, Breaks::Neither, "is added");
        }
    }

    fn contents(&mut self, at: At<'_>, old: Content<'s>, new: Content<'s>, since: Since) {
        match (old, new) {
            (Content::Group(old), Content::Group(new)) => {
                let layout = |it: &Group| (it.header_bytes.len(), it.block_length.place(), it.count.place());
                if layout(old) != layout(new) {
                    self.note(at, ChangeKind::Layout, Breaks::Both, "has another layout in its dimension");
                }
                self.bodies(at, &old.body, &new.body, since);
            }
            (Content::Data(old), Content::Data(new)) => {
                if (old.prefix_len, old.length.place()) != (new.prefix_len, new.length.place()) {
                    self.note(at, ChangeKind::Layout, Breaks::Both, "has another layout in its length");
                }
                self.charsets(at, old.charset.as_ref(), new.charset.as_ref());
            }
            (Content::Group(_), _) => self.note(at, ChangeKind::Retyped, Breaks::Both, "was a group"),
            (Content::Data(_), _) => self.note(at, ChangeKind::Retyped, Breaks::Both, "was data"),
        }
    }
}
