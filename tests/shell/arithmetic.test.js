const { likeBash, openShell, script } = require("../support/shell.js");

describe("bc", () =>
  likeBash(
    [
      `echo '1+2*3; 7/2; -7%3; 2^100; -2^2; 2^3^2; scale=2; 10/3; -1/3; 1.50*2; 1.25*1.25; 2^-2; 5.5%2; 0.00; 1-1.0; sqrt(2); 1.5^3; (0.1+0.2)*100' | bc`,
      `echo '1.5>1; 2==2.0; !0; 1&&0; 0||2; x=3; x+=2; x; x++; --x; (y=4); last; .+1; length(12.340); scale(1.20); length(.001); a[2]=7; a[2]+a[1]' | bc`,
      `echo '4*a(1); e(1); l(2); s(1); c(1); c(0); e(-3.5); e(20); l(1000)/l(10); l(.01); s(100); a(-7); l(1); e(0); 1/3; scale=5; l(10); sqrt(1)' | bc -l`,
      `echo 'obase=16; 255; -10.5; obase=2; 10; .75; obase=100; 12345; obase=10; ibase=16; FF; 1.8; ibase=A; ibase=2; 1010' | bc -q`,
      `echo '2^300; scale=80; 1/7' | bc; echo '2^300' | BC_LINE_LENGTH=0 bc; echo '2^300' | bc | bc`,
      String.raw`printf 'define f(n) {\n auto r\n if (n<2) return (1)\n return n*f(n-1)\n}\nf(25) /* c */\nfor (i=0;i<5;i++) { if (i==1) continue; if (i==3) break; print i, "\\n" } # c\nwhile (i) i-=1\nif (i) 1 else "no"\nquit\n5\n' > p; bc p < /dev/null`,
      String.raw`printf '1/0\n2\n1 +\n3\nf(1)\nsqrt(-1)\n2^1.5\n' | bc; echo $?; bc nope; echo $?; printf 1+1 | bc`,
    ],
    { needs: ["bc"] },
  ));

describe("expr", () =>
  likeBash([
    String.raw`expr 1 + 2 \* 3; expr \( 1 + 2 \) \* -3; expr 7 / 2; expr -7 % 3; expr 99999999999999999999 + 1; expr 10 \> 9; expr a \< b; expr 01 = 1; expr '' \| x; expr 1 \| 1 / 0; expr 2 \& 0; echo $?`,
    String.raw`expr length héllo; expr substr hello 2 3; expr substr hello 0 1; expr index hello ol; expr v1.22 : 'v\([0-9]*\)'; expr abc : 'a.'; expr abc : b; expr match abc '\(x\)'; expr + length; expr -- 1`,
    `for e in '1 / 0' 'a + 1' '1 +' '1 2' '( 1' '' '1.5 + 1' 0; do expr $e; echo $?; done`,
  ]));

describe("date", () =>
  likeBash([
    `d='2024-02-29 13:05:09.123456789'; date -d "$d"; date -d "$d" '+%F %T %s %N %3N %j %U %V %G %u %w %a %A %b %B %e %-d %_m %y %C %I %l %p %P %D %R %r %c %x %X %z %:z %Z %^a %q %% %n%t %5d %k %h %J'`,
    `for f in -R -I -Ih -Iminutes -Iseconds -Ins --rfc-3339=seconds --rfc-3339=ns --rfc-3339=date --iso-8601=seconds +; do date -ud @1700000000.5 $f; done`,
    `for d in '2024-01-31 +1 month' '2024-03-01 -1 day' '2024-03-01 2 weeks ago' '2024-03-01T10:00:00Z' '2024-03-01T10:00:00+05:30' 'Mar 5 2021 3pm' '5 March 2021' 'Tue, 14 Nov 2023 22:13:20 GMT' 20240301 03/04/2024 '2024-03-01 12:00 UTC + 90 minutes' '2024-03-01 yesterday' '2024-03-01 next year' 'Tue Nov 14 22:13:20 UTC 2023' '2024-03-01 + 30 days' @-1 2024/03/01 2023-02-29 nonsense; do date --date="$d" '+%F %T'; echo $?; done`,
    `for z in EST5EDT,M3.2.0,M11.1.0 JST-9 UTC0; do TZ=$z date -d @1720000000; TZ=$z date -d '2024-01-01 00:00' +%s; TZ=$z date -d 2024-01-01T00:00Z -Is; TZ=$z date -ud @0; done`,
    String.raw`printf '2020-01-01\nbad\n@5\n' | date -f - +%s; echo $?; date -r nope; echo $?; echo > f; echo $(( ($(date +%s) - $(date -r f +%s)) / 60 )) $(( ($(date -d tomorrow +%s) - $(date -d '1 hour ago' +%s) + 30) / 60 ))`,
  ]));

test("date knows the zones by name, without the host's data", async () => {
  const { stdout } = await script(
    openShell(),
    "TZ=Europe/Paris date -d @1720000000; date -d 'TZ=\"Asia/Tokyo\" 2024-01-01 09:00' +%R",
  );
  expect(stdout).toBe("Wed Jul  3 11:46:40 CEST 2024\n00:00\n");
});

test.each([
  ["bc -s", "-s"],
  ["date -s now", "-s"],
])("%s is refused by name", async (source, name) => {
  const { exitCode, stderr } = await script(openShell(), source);
  expect(exitCode).not.toBe(0);
  expect(stderr).toContain(name);
});

test("timeout ends an endless program", async () => {
  const { stdout } = await script(openShell(), "echo before; timeout 0.2 bc <<< 'while (1) {}'; echo $?");
  expect(stdout).toBe("before\n124\n");
});
