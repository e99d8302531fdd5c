//! The review page in real Chromium. With `SCREENSHOTS=DIR`, each view is saved there.

use std::fs;
use std::path::Path;

use dicom_core::{DataElement, PrimitiveValue, VR};
use dicom_dictionary_std::{tags, uids};
use dicom_object::{FileMetaTableBuilder, InMemDicomObject};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::common::{Server, overread, repo};
use crate::routes::TOKEN;
use crate::studies::*;
use crate::webdriver::{Browser, ENTER, ESCAPE};

const MARKUP: &str = "<img src=x onerror=alert(1)>";

fn picture_of(browser: &Browser, view: &str) {
    let Some(dir) = std::env::var_os("SCREENSHOTS") else {
        return;
    };
    for (width, height) in [(1920, 1080), (1280, 800)] {
        browser.resize(width, height);
        browser.eval("new Promise(done => setTimeout(done, 300))");
        browser.screenshot(&Path::new(&dir).join(format!("{view}-{width}.png")));
    }
}

fn final_text(browser: &Browser) -> Value {
    browser.eval("$('#final').value")
}

fn see_film(browser: &Browser) {
    browser.wait("$('#stage').checkVisibility() && $('#stage').clientWidth > 100");
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_study_is_uploaded_undone_copied_rated_and_found_again_after_a_restart() {
    let dir = tempdir().unwrap();
    let (data_dir, token_file) = (dir.path().join("data"), dir.path().join("token"));
    fs::write(&token_file, TOKEN).unwrap();
    let serve = |address: &str| {
        let mut command = overread(&["serve", "--listen", address]);
        command.arg("--data-dir").arg(&data_dir);
        Server::spawn(command.arg("--token-file").arg(&token_file))
    };
    let server = serve("127.0.0.1:0");
    let browser = Browser::start();
    browser.go(&server.url);
    browser.type_in("#token", &format!("wrong{ENTER}"));
    browser.see("#token-note", "refused");
    browser.type_in("#token", &format!("{TOKEN}{ENTER}"));

    let draft = fs::read_to_string(repo("models/sample/draft.txt")).unwrap();
    browser.type_in("#images", repo("models/sample/chest.png").to_str().unwrap());
    browser.type_in("#draft", &draft);
    browser.click("#context summary");
    browser.type_in("[name=accession]", "ACC-7");
    see_film(&browser);
    picture_of(&browser, "new");
    browser.click("#check");

    browser.click("#tracked :is(del, ins)");
    browser.see("#items .selected", "Edited");
    see_film(&browser);
    browser.wait("$$('.box').some(box => box.checkVisibility() && box.clientWidth > 10)");
    assert_ne!(final_text(&browser), draft);
    browser.click("#items .selected .undo");
    // The sample's impression repeats its finding, so one undo is not enough.
    browser.see("#splits", "may contradict itself");
    browser.click("#splits button");
    assert_eq!(final_text(&browser), draft);
    browser.type_in("#final", "Discussed with the team.");
    let signed = format!("{draft}Discussed with the team.");
    browser.click("#copy");
    browser.see("#status", "Copied");
    assert_eq!(browser.clipboard(), signed);

    browser.click("[name=accuracy][value='2']");
    browser.click("[name=text_quality][value='3']");
    browser.type_in("#reader", &format!("Reader 1{ENTER}"));
    browser.see("#status", "tick what was wrong");
    browser.click("[name=reasons][value=omitted]");

    // A save that fails loses nothing, and works once the service is back.
    let address = server.address().to_owned();
    drop(server);
    browser.click("#save");
    browser.see("#problem", "did not answer");
    let server = serve(&address);
    browser.click("#save");
    browser.see("#status", "Saved");

    drop(server);
    let server = serve(&address);
    browser.go("about:blank");
    browser.go(&format!("{}/#worklist", server.url));
    browser.type_in("#filter [name=accession]", "acc-7");
    browser.see("#rows", "Reader 1");
    browser.click("#rows a");
    see_film(&browser);
    assert_eq!(final_text(&browser), signed);
    let chosen = browser.eval("$$('#rating :checked').map(input => input.value)");
    assert_eq!(chosen, json!(["2", "omitted", "3"]));
    assert_eq!(browser.eval("$('.undo').ariaPressed"), "true");
    browser.press("m");
    browser.see(".tile", "100%\nof edits read were undone");
    assert_eq!(browser.faults(), [] as [Value; 0]);
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn the_keyboard_does_it_all_and_nothing_typed_is_lost() {
    let dir = tempdir().unwrap();
    let journal = open(dir.path());
    store(&journal, "URGENT-1", true);
    store(&journal, "ROUTINE-2", false);
    journal
        .review(store(&journal, "READ-3", false), review())
        .unwrap();
    drop(journal);
    let server = Server::start(&["--data-dir", dir.path().to_str().unwrap()]);
    let browser = Browser::start();
    browser.go(&server.url);
    browser.see("nav", "1 urgent");
    browser.press("w");
    browser.see("#rows", "URGENT-1");
    picture_of(&browser, "worklist");
    browser.press(&format!("j{ENTER}"));
    browser.see("#banners", "Urgent");
    see_film(&browser);

    let texts = |selector| browser.eval(&format!("$$('{selector}').map(e => e.textContent)"));
    assert_eq!(texts("#tracked del"), json!(["Small left", "Right"]));
    assert_eq!(texts("#tracked ins"), json!(["No", "Left"]));
    assert_eq!(texts("#tracked .flagged"), json!(["nodule"]));
    browser.see("#items .unchecked", "Not checked");
    assert_eq!(texts("#tracked .supported"), json!(["pneumothorax"]));
    let place = "$('.box.model').offsetLeft / $('#stage').clientWidth";
    browser.press("++");
    browser.see("#zoom", "1.6");
    assert!((browser.eval(place).as_f64().unwrap() - 0.125).abs() < 0.01);
    browser.press("0");
    picture_of(&browser, "study");

    let plain = |text: String| text.replace('\r', "");
    browser.type_in("#final", &format!(" A note.{ESCAPE}"));
    browser.press("ua");
    browser.press("ju");
    let signed = plain(review().final_text + " A note.");
    assert_eq!(final_text(&browser), signed);

    // Typing inside an edit's sentence outranks its buttons.
    let typed = signed.replace("No pleural", "No big pleural");
    browser.press("e");
    browser
        .eval("(f => f.selectionStart = f.selectionEnd = f.value.indexOf('pleural'))($('#final'))");
    browser.press(&format!("big {ESCAPE}ku"));
    browser.see("#problem", "stays as you left it");
    assert_eq!(final_text(&browser), typed);

    browser.press("ajjdm");
    browser.see("#charts", "Atelectasis");
    picture_of(&browser, "monitoring");
    browser.see("#tabs a", "unsaved");
    browser.go(&format!("{}/#study/2", server.url));
    browser.see("#film-caption", "ROUTINE-2");
    assert_eq!(final_text(&browser), plain(corrected()));
    browser.click("#tabs a[href='#study/1']");
    browser.see("#film-caption", "URGENT-1");
    browser.type_in("#reader", &format!("Reader 2{ENTER}"));
    browser.see("#status", "Saved");
    let saved = &server.get("/v1/studies/1").ok()["reviews"][0];
    assert_eq!(saved["final_text"], typed);
    assert_eq!(saved["decisions"], json!(["accepted", "undone"]));
    assert_eq!(saved["dismissed"], json!([2]));
    browser.press(&format!("{ESCAPE}g"));
    browser.see("#film-caption", "ROUTINE-2");
    assert_eq!(browser.faults(), [] as [Value; 0]);
}

fn write_dicom(path: &Path) {
    let text = |tag, vr, value: &str| DataElement::new(tag, vr, value);
    let number = |tag, value: u16| DataElement::new(tag, VR::US, PrimitiveValue::from(value));
    let pixels: Vec<u8> = (0..=u8::MAX).cycle().take(64 * 64).collect();
    let object = InMemDicomObject::from_element_iter([
        text(
            tags::SOP_CLASS_UID,
            VR::UI,
            uids::SECONDARY_CAPTURE_IMAGE_STORAGE,
        ),
        text(tags::SOP_INSTANCE_UID, VR::UI, "2.25.1"),
        text(tags::ACCESSION_NUMBER, VR::SH, "<img src=tag>"),
        text(tags::PATIENT_ID, VR::LO, MARKUP),
        text(tags::BODY_PART_EXAMINED, VR::CS, "<IMG SRC=PART>"),
        text(tags::PHOTOMETRIC_INTERPRETATION, VR::CS, "MONOCHROME2"),
        number(tags::SAMPLES_PER_PIXEL, 1),
        number(tags::ROWS, 64),
        number(tags::COLUMNS, 64),
        number(tags::BITS_ALLOCATED, 8),
        number(tags::BITS_STORED, 8),
        number(tags::HIGH_BIT, 7),
        number(tags::PIXEL_REPRESENTATION, 0),
        DataElement::new(tags::PIXEL_DATA, VR::OB, PrimitiveValue::from(pixels)),
    ]);
    let meta = FileMetaTableBuilder::new().transfer_syntax(uids::EXPLICIT_VR_LITTLE_ENDIAN);
    object.with_meta(meta).unwrap().write_to_file(path).unwrap();
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn markup_in_a_report_a_file_name_or_a_dicom_tag_stays_text() {
    let dir = tempdir().unwrap();
    let file = dir.path().join(format!("{MARKUP}.dcm"));
    write_dicom(&file);
    let server = Server::start(&["--data-dir", dir.path().join("data").to_str().unwrap()]);
    let browser = Browser::start();
    let stays_text = |selector: &str, text: &str| {
        browser.see(selector, text);
        assert_eq!(browser.eval("$$('body img, body script').length"), 0);
    };
    browser.go(&server.url);
    browser.type_in("#images", file.to_str().unwrap());
    stays_text("#film-caption", MARKUP);
    see_film(&browser);
    let draft = format!("Left effusion. {MARKUP} </textarea><script>alert(2)</script>");
    browser.type_in("#draft", &draft);
    browser.click("#check");
    stays_text("#tracked", &draft);
    stays_text("#film-caption", &format!("Patient {MARKUP}"));
    stays_text("#tabs a", "<img src=tag>");
    stays_text("#banners", "not checked");
    assert_eq!(browser.eval("$$('.supported').length"), 0);
    picture_of(&browser, "unchecked");
    browser.type_in("#reader", &format!("{MARKUP}{ENTER}"));
    stays_text("#provenance", MARKUP);
    browser.click("nav a[href='#worklist']");
    stays_text("#rows", &format!("✓ {MARKUP}"));
    assert_eq!(browser.faults(), [] as [Value; 0]);

    // Were the page ever to write a string as markup, the policy would stop it.
    let attempt = "(() => { try { $('#rows').innerHTML = '<i>' } catch (e) { return e.name } })()";
    assert_eq!(browser.eval(attempt), "TypeError");
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn the_sample_works_without_a_journal_and_is_labelled_synthetic() {
    let server = Server::start(&[]);
    let browser = Browser::start();
    browser.go(&server.url);
    browser.click("#sample");
    browser.see("#film-caption", "Synthetic sample, not a patient");
    see_film(&browser);
    picture_of(&browser, "sample");
    browser.see("#items", "Edited");
    assert_eq!(
        browser.eval("$$('.journal').some(e => e.checkVisibility())"),
        false
    );
    assert_eq!(browser.faults(), [] as [Value; 0]);
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_dropped_image_is_read_and_a_repeated_or_blanket_claim_is_one_row() {
    let server = Server::start(&["--policy", "advise"]);
    let browser = Browser::start();
    browser.go(&server.url);
    browser.type_in(
        "#draft",
        "The lungs are clear. Aortic calcification.\nAortic calcification.",
    );
    browser.eval(
        "fetch('assets/sample.png').then(reply => reply.blob()).then(image => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([image], 'dropped.png'));
            document.dispatchEvent(new DragEvent('drop', {dataTransfer}));
        })",
    );
    browser.see("#film-caption", "dropped.png");
    see_film(&browser);
    browser.click("#check");
    browser.see("#items .unchecked", "Calcification ×2");
    // The model does not look for all that the phrase denies, so it is never shown as verified.
    browser.see("#items li:not(.supported)", "Lungs are clear");
    assert_eq!(browser.eval("$$('.supported').length"), 0);
    assert_eq!(browser.faults(), [] as [Value; 0]);
}
