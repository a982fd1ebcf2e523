//! One picture's results, as a line of JSON or as a short table.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use glownet::{Class, Mask, MaskKind, Object, Prediction, Task};
use serde_json::{Value, json};

pub struct Report<'a> {
    pub source: &'a Path,
    /// A frame's number, counted from 0, and its time.
    pub in_video: Option<(u64, Duration)>,
    pub prediction: &'a Prediction,
    pub task: Task,
    pub labels: &'a [String],
}

/// Rounded, since the digits of a float that is widened to a double would only be noise.
fn number(value: f32) -> Value {
    json!((f64::from(value) * 1e5).round() / 1e5)
}

fn list(values: &[f32]) -> Value {
    values.iter().copied().map(number).collect()
}

fn class(class: &Class) -> Value {
    json!({"index": class.index, "label": class.label, "score": number(class.score)})
}

fn object(object: &Object) -> Value {
    let points = |points: &[[f32; 3]]| points.iter().map(|point| list(point)).collect::<Value>();
    let rotated =
        |own: glownet::Crop| json!({"centre": list(&own.centre), "size": list(&own.size), "angle": number(own.angle)});
    let mut fields = json!({
        "index": object.index,
        "label": object.label,
        "score": number(object.score),
        "box": list(&object.bounds),
        "rotated": object.rotated.map(rotated),
        "points": points(&object.points),
        "visibility": list(&object.visibility),
        "world_points": points(&object.world_points),
        "handedness": object.handedness.as_ref().map(class),
        "gesture": object.gesture.as_ref().map(class),
        "blendshapes": object.blendshapes.iter().map(class).collect::<Value>(),
        "matrix": object.matrix.map(|matrix| list(&matrix)),
        "track": object.track,
    });
    if let Value::Object(fields) = &mut fields {
        fields.retain(|_, value| !value.is_null() && *value != json!([]));
    }
    fields
}

/// Each index of a mask with its share of the pixels, the largest first.
fn shares(mask: &Mask) -> Vec<(usize, f32)> {
    let mut counts = BTreeMap::new();
    mask.values().chunk_by(|a, b| a == b).for_each(|run| *counts.entry(run[0] as usize).or_insert(0) += run.len());
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts.into_iter().map(|(index, count)| (index, count as f32 / mask.values().len() as f32)).collect()
}

fn mean(mask: &Mask) -> f32 {
    (mask.values().iter().copied().map(f64::from).sum::<f64>() / mask.values().len() as f64) as f32
}

fn range(mask: &Mask) -> [f32; 2] {
    mask.values().iter().fold([f32::MAX, f32::MIN], |[least, most], &value| [least.min(value), most.max(value)])
}

/// A label must not break its line.
fn one_line(label: &str) -> String {
    label.replace('\n', " ")
}

impl Report<'_> {
    fn label(&self, index: usize) -> String {
        self.labels.get(index).cloned().unwrap_or_else(|| index.to_string())
    }

    pub fn json(&self) -> String {
        let Prediction { size: [width, height], classes, objects, mask, .. } = self.prediction;
        let mut line = json!({"source": self.source.to_string_lossy(), "width": width, "height": height});
        if let Some((frame, time)) = self.in_video {
            (line["frame"], line["time"]) = (frame.into(), time.as_secs_f64().into());
        }
        match self.task {
            Task::Classify => line["classes"] = classes.iter().map(class).collect(),
            Task::Segment | Task::Depth => {}
            _ => line["objects"] = objects.iter().map(object).collect(),
        }
        let Some(mask) = mask else { return line.to_string() };
        line["mask"] = json!({"kind": mask.kind().name()});
        match mask.kind() {
            MaskKind::Classes => {
                let class =
                    |(index, share)| json!({"index": index, "label": self.label(index), "share": number(share)});
                line["mask"]["classes"] = shares(mask).into_iter().map(class).collect();
            }
            MaskKind::Objects => {
                (0..objects.len()).for_each(|index| line["objects"][index]["share"] = number(0.0));
                for (value, share) in shares(mask).into_iter().filter(|&(value, _)| value > 0) {
                    line["objects"][value - 1]["share"] = number(share);
                }
            }
            MaskKind::Depth => line["mask"]["range"] = list(&range(mask)),
            _ => line["mask"]["share"] = number(mean(mask)),
        }
        line.to_string()
    }

    pub fn table(&self) -> String {
        let Prediction { size: [width, height], classes, objects, mask, .. } = self.prediction;
        let heading = match self.in_video {
            Some((frame, time)) => format!("frame {frame}, {:.2} s", time.as_secs_f64()),
            None => format!("{} ({width}x{height})", self.source.display()),
        };
        let mut rows: Vec<String> =
            classes.iter().map(|class| format!("{:.2}  {}", class.score, one_line(&class.label))).collect();
        let widest = objects.iter().map(|object| object.label.chars().count()).max().unwrap_or(0);
        rows.extend(objects.iter().map(|object| object_row(object, widest)));
        match mask.as_ref().map(|mask| (mask.kind(), mask)) {
            Some((MaskKind::Classes, mask)) => {
                let row =
                    |(index, share): (usize, f32)| format!("{:5.1}%  {}", 100.0 * share, one_line(&self.label(index)));
                rows.extend(shares(mask).into_iter().map(row));
            }
            Some((MaskKind::Depth, mask)) => {
                rows.push(format!("depth from {:.3} to {:.3}", range(mask)[0], range(mask)[1]))
            }
            Some((MaskKind::Foreground, mask)) => rows.push(format!("the mask covers {:.1}%", 100.0 * mean(mask))),
            _ if rows.is_empty() => rows.push("nothing found".into()),
            _ => {}
        }
        format!("{heading}\n  {}", rows.join("\n  "))
    }
}

fn object_row(object: &Object, label_width: usize) -> String {
    let [left, top, right, bottom] = object.bounds;
    let mut row = format!(
        "{:.2}  {:label_width$}  box {left:4.0} {top:4.0} {right:4.0} {bottom:4.0}",
        object.score,
        one_line(&object.label)
    );
    row.extend((!object.points.is_empty()).then(|| format!("  {} points", object.points.len())));
    row.extend(object.rotated.map(|own| format!("  turned {:.0} degrees", own.angle.to_degrees())));
    row.extend(object.gesture.as_ref().map(|gesture| format!("  gesture {}", one_line(&gesture.label))));
    row.extend(object.track.map(|track| format!("  track {track}")));
    row
}
