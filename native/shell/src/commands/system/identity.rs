//! Who and where the script is. Node's `os` gives the same answers.

use std::io::Write;

use crate::call::{Call, Status};
use crate::commands::shared::options::Options;
use crate::system_files::{USER, USER_ID};

const HOST: &str = "workcell";
const SYSTEM: [(&str, &str); 5] =
    [("s", "Linux"), ("n", HOST), ("r", "6.0.0"), ("v", "#1 SMP"), ("m", "x86_64")];

fn answer(call: &mut Call, table: &'static str, text: fn(&Options) -> String) -> Status {
    let options = Options::parse(&call.args, table)?;
    options.at_most::<0>(0)?;
    writeln!(call.stdout, "{}", text(&options))?;
    Ok(0)
}

pub fn whoami(call: &mut Call) -> Status {
    answer(call, "", |_| USER.into())
}

pub fn hostname(call: &mut Call) -> Status {
    answer(call, "", |_| HOST.into())
}

pub fn nproc(call: &mut Call) -> Status {
    answer(call, "all", |_| "1".into())
}

pub fn id(call: &mut Call) -> Status {
    answer(call, "u,user g,group G,groups n,name", |options| match options.last_of(&["u", "g", "G"]) {
        Some(_) if options.has("n") => USER.into(),
        Some(_) => USER_ID.to_string(),
        None => ["uid", "gid", "groups"].map(|kind| format!("{kind}={USER_ID}({USER})")).join(" "),
    })
}

pub fn uname(call: &mut Call) -> Status {
    answer(call, "a,all s,kernel-name n,nodename r,kernel-release v,kernel-version m,machine", |options| {
        let is_asked =
            |flag| options.has(flag) || options.has("a") || (flag == "s" && options.given.is_empty());
        SYSTEM.iter().filter(|(flag, _)| is_asked(flag)).map(|(_, fact)| *fact).collect::<Vec<_>>().join(" ")
    })
}
