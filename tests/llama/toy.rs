//! A tiny GGUF with Llama 3's tokenizer settings and chat format, and random weights. It runs the
//! real path with no download, and everything that it says is nonsense.

use std::path::PathBuf;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub const SPECIAL: [&str; 4] = [
    "<|begin_of_text|>",
    "<|start_header_id|>",
    "<|end_header_id|>",
    "<|eot_id|>",
];
const TEMPLATE: &str = "{{ bos_token }}{% for m in messages %}<|start_header_id|>{{ m.role }}<|end_header_id|>\n\n{{ m.content }}<|eot_id|>{% endfor %}<|start_header_id|>assistant<|end_header_id|>\n\n";
const WIDTH: u64 = 32;
const ALIGNMENT: usize = 32;

pub struct Toy {
    pub template: Option<&'static str>,
    pub heads: u32,
    /// Multiplies every weight.
    pub scale: f32,
}

impl Default for Toy {
    fn default() -> Self {
        Self {
            template: Some(TEMPLATE),
            heads: 1,
            scale: 1.0,
        }
    }
}

/// A value's type and bytes, as ggml's GGUF specification numbers them.
type Value = (u32, Vec<u8>);

fn number(value: u32) -> Value {
    (4, value.to_le_bytes().into())
}

fn string(text: &str) -> Value {
    (
        8,
        [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat(),
    )
}

fn array(items: Vec<Value>) -> Value {
    let head = [
        &items[0].0.to_le_bytes()[..],
        &(items.len() as u64).to_le_bytes(),
    ]
    .concat();
    (
        9,
        head.into_iter()
            .chain(items.into_iter().flat_map(|item| item.1))
            .collect(),
    )
}

/// One token for each byte in GPT-2's printable spelling, one merge, and the special tokens.
fn vocabulary() -> Vec<String> {
    let mut unprintable = '\u{100}'..;
    let spell = |byte: u8| match byte {
        33..=126 | 161..=172 | 174.. => char::from(byte).to_string(),
        _ => unprintable.next().unwrap().to_string(),
    };
    let others = ["ĊĊ"].into_iter().chain(SPECIAL).map(String::from);
    (0..=255).map(spell).chain(others).collect()
}

impl Toy {
    pub fn bytes(&self) -> Vec<u8> {
        let tokens = vocabulary();
        let id = |text| number(tokens.iter().position(|token| token == text).unwrap() as u32);
        let kind = |token: &String| {
            (
                5,
                vec![if SPECIAL.contains(&&**token) { 3 } else { 1 }, 0, 0, 0],
            )
        };
        let mut fields = vec![
            ("general.architecture", string("llama")),
            ("llama.context_length", number(2048)),
            ("llama.embedding_length", number(WIDTH as u32)),
            ("llama.feed_forward_length", number(WIDTH as u32)),
            ("llama.block_count", number(1)),
            ("llama.attention.head_count", number(self.heads)),
            (
                "llama.attention.layer_norm_rms_epsilon",
                (6, 1e-5f32.to_le_bytes().into()),
            ),
            ("tokenizer.ggml.model", string("gpt2")),
            ("tokenizer.ggml.pre", string("llama-bpe")),
            (
                "tokenizer.ggml.tokens",
                array(tokens.iter().map(|t| string(t)).collect()),
            ),
            (
                "tokenizer.ggml.token_type",
                array(tokens.iter().map(kind).collect()),
            ),
            ("tokenizer.ggml.merges", array(vec![string("Ċ Ċ")])),
            ("tokenizer.ggml.bos_token_id", id(SPECIAL[0])),
            ("tokenizer.ggml.eos_token_id", id(SPECIAL[3])),
        ];
        fields.extend(
            self.template
                .map(|text| ("tokenizer.chat_template", string(text))),
        );
        let mut tensors = vec![("token_embd".to_owned(), vec![WIDTH, tokens.len() as u64])];
        for norm in ["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"] {
            tensors.push((norm.into(), vec![WIDTH]));
        }
        for matrix in [
            "attn_q",
            "attn_k",
            "attn_v",
            "attn_output",
            "ffn_gate",
            "ffn_up",
            "ffn_down",
        ] {
            tensors.push((format!("blk.0.{matrix}"), vec![WIDTH, WIDTH]));
        }

        let mut file = b"GGUF\x03\0\0\0".to_vec();
        file.extend(
            [tensors.len() as u64, fields.len() as u64]
                .map(u64::to_le_bytes)
                .concat(),
        );
        for (key, (kind, bytes)) in fields {
            file.extend([string(key).1, kind.to_le_bytes().into(), bytes].concat());
        }
        let (mut data, mut rng) = (Vec::new(), ChaCha8Rng::seed_from_u64(0));
        for (name, shape) in tensors {
            file.extend(string(&format!("{name}.weight")).1);
            file.extend((shape.len() as u32).to_le_bytes());
            file.extend(shape.iter().flat_map(|side| side.to_le_bytes()));
            file.extend([0; 4]);
            file.extend((data.len() as u64).to_le_bytes());
            for _ in 0..shape.iter().product() {
                data.extend((self.scale * rng.random_range(-1.0..1.0f32)).to_le_bytes());
            }
        }
        file.resize(file.len().next_multiple_of(ALIGNMENT), 0);
        [file, data].concat()
    }
}

/// A GGUF in a folder of its own, removed when dropped.
pub struct Saved {
    pub folder: tempfile::TempDir,
    pub path: PathBuf,
}

impl Saved {
    pub fn new(bytes: &[u8]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("toy.gguf");
        std::fs::write(&path, bytes).unwrap();
        Self { folder, path }
    }

    pub fn toy() -> Self {
        Self::new(&Toy::default().bytes())
    }

    pub fn arg(&self) -> &str {
        self.path.to_str().unwrap()
    }
}
