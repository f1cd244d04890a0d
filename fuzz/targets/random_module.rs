//! Turns any bytes into a valid module of LLVM IR, with all that makes cutting hard: awkward names,
//! strings that look like references, unused entries, and numbers in no order.

/// What names and strings are made of. Most pieces mean something outside quotes.
const PIECES: [&str; 20] = [
    "a", "b.c", "0", " ", "\"", "\\", "ö", "\n", "@a", "%T", "#0", "!0", ";", ",", "(", ")(", "}",
    "comdat", " = ", "$",
];

const LINKAGES: [&str; 9] = [
    "",
    "protected ",
    "dso_local hidden ",
    "internal ",
    "private ",
    "weak ",
    "linkonce hidden ",
    "weak_odr protected ",
    "linkonce_odr ",
];

/// Each byte makes one choice. Once they run out, every choice is the first.
struct Choices<'a>(std::slice::Iter<'a, u8>);

impl Choices<'_> {
    fn below(&mut self, limit: usize) -> usize {
        usize::from(self.0.next().copied().unwrap_or(0)) % limit
    }

    fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == chances - 1
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// `text` one time in three.
    fn maybe(&mut self, text: String) -> String {
        if self.one_in(3) { text } else { String::new() }
    }

    fn text(&mut self) -> String {
        (0..self.below(4)).map(|_| self.pick(&PIECES)).collect()
    }
}

fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(escape)))
}

#[derive(Clone)]
struct Global {
    /// As it follows `@`.
    name: String,
    /// `None` if it is only declared.
    linkage: Option<&'static str>,
    is_kernel: bool,
}

impl Global {
    fn is_local(&self) -> bool {
        matches!(self.linkage, Some("internal " | "private "))
    }

    fn has_comdat(&self) -> bool {
        self.linkage.is_some_and(|linkage| linkage.contains("_odr"))
    }
}

struct Generator<'a> {
    choices: Choices<'a>,
    types: Vec<String>,
    variables: Vec<Global>,
    functions: Vec<Global>,
    attribute_groups: usize,
    metadata_nodes: usize,
    /// How many globals have a name, and how many have only a number.
    named: usize,
    numbered: usize,
}

pub fn generate(choices: &[u8]) -> String {
    let mut choices = Choices(choices.iter());
    let generator = Generator {
        attribute_groups: 1 + choices.below(4),
        metadata_nodes: 1 + choices.below(8),
        choices,
        types: vec!["i32".to_owned(), "ptr".to_owned()],
        variables: Vec::new(),
        functions: Vec::new(),
        named: 0,
        numbered: 0,
    };
    generator.module()
}

impl Generator<'_> {
    fn module(mut self) -> String {
        let mut lines = vec!["target triple = \"amdgcn-amd-amdhsa\"".to_owned()];
        lines.extend((0..self.choices.below(5)).map(|number| self.new_type(number)));
        self.variables = (0..=self.choices.below(6)).map(|_| self.new_global(false)).collect();
        self.functions = (0..=self.choices.below(6)).map(|_| self.new_global(true)).collect();

        let in_groups = self.variables.iter().chain(&self.functions).filter(|it| it.has_comdat());
        lines.extend(in_groups.map(|global| format!("${} = comdat any", global.name)));
        lines.extend(self.variables.clone().iter().map(|variable| self.variable(variable)));
        lines.extend(self.alias());
        lines.extend(self.used_list());
        lines.extend(self.functions.clone().iter().map(|function| self.function(function)));
        for number in 0..self.attribute_groups {
            let value = quoted(&self.choices.text());
            lines.push(format!("attributes #{number} = {{ nounwind \"key{number}\"={value} }}"));
        }
        let ident = self.metadata_nodes;
        lines.push(format!("!llvm.ident = !{{!{ident}}}\n!{ident} = !{{!\"a compiler\"}}"));
        lines.extend((0..self.metadata_nodes).map(|number| self.metadata_node(number)));
        lines.join("\n") + "\n"
    }

    fn new_type(&mut self, number: usize) -> String {
        let name = match self.choices.below(3) {
            0 => format!("%struct.T.{number}"),
            // The names that a cut gives to types.
            1 => format!("%type_{number}"),
            _ => format!("%{}", quoted(&format!("{} {number}", self.choices.text()))),
        };
        let fields: Vec<_> = (0..=self.choices.below(3)).map(|_| self.any_type()).collect();
        self.types.push(name.clone());
        format!("{name} = type {{ {} }}", fields.join(", "))
    }

    fn new_global(&mut self, is_function: bool) -> Global {
        let linkage = (!self.choices.one_in(5)).then(|| self.choices.pick(&LINKAGES));
        let is_kernel = is_function && self.choices.one_in(3);
        let mut global = Global { name: String::new(), linkage, is_kernel };
        self.named += 1;
        global.name = match self.choices.below(4) {
            0 if global.is_local() => {
                self.numbered += 1;
                (self.numbered - 1).to_string()
            }
            1 if global.is_local() => format!(".str.{}", self.named),
            2 => quoted(&format!("{}.{}", self.choices.text(), self.named)),
            // In quotes, a number is a name like any other.
            3 => format!("\"{}\"", self.named),
            _ => format!("_Z1g{}", self.named),
        };
        global
    }

    fn any_type(&mut self) -> String {
        self.choices.pick(&self.types)
    }

    fn any_variable(&mut self) -> String {
        format!("ptr addrspace(1) @{}", self.choices.pick(&self.variables).name)
    }

    fn any_function(&mut self) -> Global {
        self.choices.pick(&self.functions)
    }

    fn any_attributes(&mut self) -> String {
        let number = self.choices.below(self.attribute_groups);
        self.choices.maybe(format!(" #{number}"))
    }

    fn any_metadata(&mut self) -> String {
        format!("!{}", self.choices.below(self.metadata_nodes))
    }

    fn variable(&mut self, variable: &Global) -> String {
        let (name, form) = (&variable.name, self.choices.pick(&["global", "constant"]));
        let Some(linkage) = variable.linkage else {
            let linkage = self.choices.pick(&["external", "extern_weak"]);
            return format!("@{name} = {linkage} addrspace(1) {form} {}", self.any_type());
        };
        let value = match self.choices.below(4) {
            0 => format!("{} zeroinitializer", self.any_type()),
            1 => self.any_variable(),
            2 => format!("[2 x ptr] [ptr null, ptr @{}]", self.any_function().name),
            _ => {
                let text = self.choices.text();
                format!("[{} x i8] c{}", text.len(), quoted(&text))
            }
        };
        let unnamed = self.choices.maybe("unnamed_addr ".into());
        let for_the_host = self.choices.maybe("externally_initialized ".into());
        let section = self.choices.maybe(", section \"hooks\"".into());
        let comdat = if variable.has_comdat() { ", comdat" } else { "" };
        let alignment = self.choices.maybe(", align 16".into());
        format!(
            "@{name} = {linkage}{unnamed}addrspace(1) {for_the_host}{form} {value}\
             {section}{comdat}{alignment}"
        )
    }

    fn alias(&mut self) -> Option<String> {
        let Global { name, linkage, is_kernel } = self.any_function();
        let is_final = matches!(linkage?, "" | "internal " | "protected ") && !is_kernel;
        is_final.then(|| format!("@second_name = hidden alias void (ptr), ptr @{name}"))
    }

    fn used_list(&mut self) -> Option<String> {
        let function = Some(self.any_function()).filter(|it| it.name.starts_with('_'))?;
        let list = format!("[1 x ptr] [ptr @{}], section \"llvm.metadata\"", function.name);
        Some(format!("@llvm.compiler.used = appending addrspace(1) global {list}"))
    }

    fn function(&mut self, function: &Global) -> String {
        let convention = if function.is_kernel { "amdgpu_kernel " } else { "" };
        let head = format!("{convention}void @{}(ptr %0){}", function.name, self.any_attributes());
        let Some(linkage) = function.linkage else { return format!("declare {head}") };
        let comdat = if function.has_comdat() { " comdat" } else { "" };
        let alignment = self.choices.maybe(" align 4".into());
        let mut text =
            format!("; Function Attrs: @a\ndefine {linkage}{head}{comdat}{alignment} {{\n");
        for number in 0..self.choices.below(6) {
            let (instruction, note) = (self.instruction(number), self.any_metadata());
            text += &format!("  {instruction}{}\n", self.choices.maybe(format!(", !note {note}")));
        }
        text + "  ret void\n}\n"
    }

    fn instruction(&mut self, number: usize) -> String {
        let function = self.any_function();
        match self.choices.below(5) {
            0 if !function.is_kernel => {
                format!("call void @{}(ptr %0){}", function.name, self.any_attributes())
            }
            1 => format!("%v{number} = load {}, {}", self.any_type(), self.any_variable()),
            2 => format!("call void %0({})", self.any_variable()),
            3 => format!(
                "call void asm sideeffect \"s_nop 0\", \"\"(), !srcloc {}",
                self.any_metadata()
            ),
            _ => format!("store ptr @{}, ptr %0", function.name),
        }
    }

    fn metadata_node(&mut self, number: usize) -> String {
        let operand = |_| match self.choices.below(3) {
            0 => format!("!{}", quoted(&self.choices.text())),
            1 => self.any_metadata(),
            _ => self.any_variable(),
        };
        let operands: Vec<_> = (0..number % 4).map(operand).collect();
        format!("!{number} = distinct !{{{}}}", operands.join(", "))
    }
}
